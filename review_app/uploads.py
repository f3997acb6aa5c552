"""Photos that were dropped on a page. They are copies, kept in the workspace."""

import hashlib
import re
import shutil
from collections import Counter
from pathlib import Path

from captioner.names.roster import examples_of
from review_app import session
from review_app.transfers import refuse_too_large
from synth.core.atomic import atomic_path, write_bytes
from synth.core.errors import UserError
from synth.data.folders import SUFFIXES
from synth.data.photos import read_photo

TRY = ".uploads/try"
TEACH = ".uploads/teach"  # with a folder for each photo, named by its digest

_MARK = ".dropped"  # beside a photo that waits to be taught: how many names had it when it was dropped
_UNSAFE = re.compile(r'[\x00-\x1f\x7f\ud800-\udfff/\\:*?"<>|]')


def save(folder: Path, name: str, data: bytes) -> Path:
    """Keep a photo under its own name, as far as that is safe and free. Anything but a photo is refused."""
    refuse_too_large(name, len(data))
    safe = Path(_UNSAFE.sub("_", name).lstrip(". ") or "photo")
    stem, suffix = (safe.stem, safe.suffix) if safe.suffix.lower() in SUFFIXES else (safe.name, ".jpg")
    path = folder / f"{stem[:50]}{suffix}"
    if path.is_file() and path.read_bytes() != data:
        path = path.with_stem(f"{path.stem}-{_digest(data)[:6]}")
    if not path.is_file():
        with atomic_path(path) as unfinished:
            unfinished.write_bytes(data)
            try:
                read_photo(unfinished)
            except UserError as error:
                raise UserError(str(error).replace(str(unfinished), name)) from None
    return path


def original(digest: str) -> Path | None:
    """The whole photo behind a taught crop, if it came through the app."""
    return next((session.root() / TEACH / digest).glob("[!.]*"), None) if digest.isalnum() else None


def keep(name: str, data: bytes, *, waits: bool = False) -> Path:
    """Save a photo to teach from. One that `waits` belongs to the next lesson on the Teach page."""
    folder = session.root() / TEACH / (digest := _digest(data))
    try:
        path = original(digest) or save(folder, name, data)
    except UserError:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    if waits:
        write_bytes(path.with_name(_MARK), str(_uses()[digest]).encode())
    return path


def waiting() -> list[Path]:
    """The dropped photos that no name has learnt from since, oldest first."""
    uses, marks = _uses(), sorted(session.root().glob(f"{TEACH}/*/{_MARK}"), key=session.modified)
    digests = (mark.parent.name for mark in marks if mark.read_bytes() == b"%d" % uses[mark.parent.name])
    return [*filter(None, map(original, digests))]


def discard(*photos: Path | str | None) -> None:
    """They wait no more, and go unless a name is known by them. A user's own photo is left alone."""
    uses = _uses()
    for folder in {Path(photo).parent for photo in photos if photo}:
        if folder.parent == session.root() / TEACH:
            (folder / _MARK).unlink(missing_ok=True)
            if not uses[folder.name]:
                shutil.rmtree(folder, ignore_errors=True)


def without_folders(text: str) -> str:
    """A message, with each upload called by its name alone."""
    return re.sub(rf"(?:{re.escape(str(session.root()))}/)?(?:{TRY}|{TEACH}/\w+)/", "", text)


def _uses() -> Counter[str]:
    taught = examples_of(session.workspace()).values() if session.has_begun() else ()
    return Counter(each["photo"] for examples in taught for each in examples if each["role"] == "photo")


def _digest(data: bytes) -> str:
    """As `captioner.teach` names a photo."""
    return hashlib.sha256(data).hexdigest()[:16]
