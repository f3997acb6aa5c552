"""What a photo is known by: its content, and its path."""

# Paths are strings, since a `Path` for each of 200,000 photos costs seconds.
# ruff: noqa: PTH116, PTH118, PTH123

import hashlib
import os
import unicodedata
from functools import cache
from stat import S_ISREG

from synth.core.errors import UserError
from synth.core.text_files import MAX_FILE_BYTES


class UnreadablePhoto(UserError):
    """A fault of one photo, after which the rest can go on."""


class RealPaths:
    """Gives a file's path that is the same from any working folder. A link to a photo keeps its own name."""

    def __init__(self) -> None:
        self._real_folder = cache(os.path.realpath)

    def __call__(self, file: str) -> str:
        folder, name = os.path.split(file)
        return os.path.join(self._real_folder(folder), name)


def digest_of(file: str) -> str:
    try:
        with open(file, "rb") as content:
            if os.fstat(content.fileno()).st_size > MAX_FILE_BYTES:
                raise UnreadablePhoto(f"{file} is past the limit of 1 GB. Scale it down.")
            return hashlib.file_digest(content, "sha256").hexdigest()[:16]
    except OSError as error:
        raise UnreadablePhoto(f"{file} cannot be read: {error.strerror}. Check its permissions.") from None


def stamp_of(file: str) -> str:
    try:
        status = os.stat(file)
    except FileNotFoundError:
        raise UnreadablePhoto(f"{file} is missing. Put the photo there.") from None
    except OSError as error:
        raise UnreadablePhoto(f"{file} cannot be read: {error.strerror}.") from None
    if not S_ISREG(status.st_mode):
        raise UnreadablePhoto(f"{file} is not a file. Name a photo.")
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"  # a copy may keep the first two


def name_key(file: str) -> str:
    """Stands for a digest in what was recorded by file name alone."""
    return ascii(loosely(file).rpartition("/")[2])


def loosely(path: str) -> str:
    """Without what systems and spreadsheets change in a path: case, slashes, composed accents and outer spaces."""
    parts = unicodedata.normalize("NFC", path).casefold().replace("\\", "/").split("/")
    return "/".join(map(str.strip, parts))
