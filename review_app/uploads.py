"""Photos that were dropped on a page. They are copies, kept in the workspace."""

import hashlib
import re
import shutil
from collections.abc import Container
from pathlib import Path

from review_app import session
from synth.core.atomic import atomic_path, write_bytes
from synth.core.errors import UserError
from synth.data.folders import SUFFIXES, is_clutter
from synth.data.photos import read_photo

TRY = ".uploads/try"  # to be captioned
TEACH = ".uploads/teach"  # with a folder for each photo, named by its digest
EXPORTS = ".uploads/exports"  # with a folder for each download, until its page has fetched it
MOST_FOLDERS_DEEP = 8

_MARK = ".waits"  # beside a photo that belongs to the next lesson on the Teach page
_UNSAFE = re.compile(r'[\x00-\x1f\x7f\ud800-\udfff/\\:*?"<>|]')


def save(folder: Path, name: str, data: bytes) -> Path:
    """Keep a photo under its own name and folders, as far as they are safe and free. All but a photo is refused."""
    *folders, last = (_safe(part) for part in name.split("/")[-MOST_FOLDERS_DEEP - 1 :])
    safe = Path(last or "photo")
    stem, suffix = (safe.stem, safe.suffix) if safe.suffix.lower() in SUFFIXES else (safe.name, ".jpg")
    path = folder.joinpath(*(each[:50] for each in folders), f"{stem[:50]}{suffix}")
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
    """The whole photo, if it was dropped on the Teach page."""
    return next((session.root() / TEACH / digest).glob("[!.]*"), None) if digest.isalnum() else None


def keep(name: str, data: bytes) -> None:
    """Save a photo for the next lesson."""
    folder = session.root() / TEACH / (digest := _digest(data))
    write_bytes(folder / _MARK, b"")  # first, or a sweep could take the photo
    try:
        original(digest) or save(folder, name.rpartition("/")[2], data)
    except UserError:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def waiting() -> list[Path]:
    """The photos of the next lesson, oldest first."""
    marks = sorted(session.root().glob(f"{TEACH}/*/{_MARK}"), key=session.modified)
    return [*filter(None, (original(mark.parent.name) for mark in marks))]


def release(*photos: Path) -> None:
    """They wait no more."""
    for photo in photos:
        photo.with_name(_MARK).unlink(missing_ok=True)


def sweep(needed: Container[str]) -> None:
    """Delete the copies that neither wait nor have one of these digests."""
    for folder in session.root().glob(f"{TEACH}/*"):
        if folder.name not in needed and not (folder / _MARK).exists():
            shutil.rmtree(folder, ignore_errors=True)


def without_folders(text: str) -> str:
    """A message, with each upload called by its name alone."""
    return re.sub(rf"(?:{re.escape(str(session.root()))}/)?(?:{TRY}|{TEACH}/\w+)/", "", text)


def _safe(part: str) -> str:
    """It must also be one that a search for photos does not pass over."""
    part = _UNSAFE.sub("_", part).lstrip(". ")
    return f"_{part}" if is_clutter(part) else part


def _digest(data: bytes) -> str:
    """As the index names a photo."""
    return hashlib.sha256(data).hexdigest()[:16]
