"""Photos that were dropped on a page. They are copies, kept in the workspace."""

import hashlib
import re
from pathlib import Path

from synth.core.atomic import atomic_path
from synth.core.errors import UserError
from synth.data.folders import SUFFIXES
from synth.data.photos import read_photo

FOLDER = ".uploads"
MOST_MEGABYTES = 25  # for one photo

_UNSAFE = re.compile(r'[\x00-\x1f\x7f\ud800-\udfff/\\:*?"<>|]')


def digest(data: bytes) -> str:
    """As `captioner teach` names a photo."""
    return hashlib.sha256(data).hexdigest()[:16]


def save(folder: Path, name: str, data: bytes) -> Path:
    """Keep a photo under its own name, as far as that is safe and free. Anything but a photo is refused."""
    if len(data) > MOST_MEGABYTES * 10**6:
        raise UserError(f"{name} is over {MOST_MEGABYTES} MB, the limit for one photo.")
    safe = Path(_UNSAFE.sub("_", name).lstrip(". ") or "photo")
    stem, suffix = (safe.stem, safe.suffix) if safe.suffix.lower() in SUFFIXES else (safe.name, ".jpg")
    path = folder / f"{stem[:50]}{suffix}"
    if path.is_file() and path.read_bytes() != data:
        path = path.with_stem(f"{path.stem}-{digest(data)[:6]}")
    if not path.is_file():
        with atomic_path(path) as unfinished:
            unfinished.write_bytes(data)
            try:
                read_photo(unfinished)
            except UserError as error:
                raise UserError(str(error).replace(str(unfinished), name)) from None
    return path


def without_folders(text: str, root: Path) -> str:
    """A command's message, with each upload called by its name alone."""
    return re.sub(rf"(?:{re.escape(str(root))}/)?{re.escape(FOLDER)}/(?:try|teach/\w+)/", "", text)
