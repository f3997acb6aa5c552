"""Space on the disk, and plain messages when a disk fails."""

import errno
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from synth.core.errors import Remedy, UserError

MEGABYTE = 1 << 20

_FULL = "the disk is full. Free some space on it"
_NO_ROOM = {
    errno.ENOSPC: _FULL,
    errno.EDQUOT: "your disk quota is full. Free some space",
    errno.EFBIG: "it would pass the limit on a file's size. Raise the limit (ulimit -f) or use another disk",
}
_SQLITE_CAUSES = {
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_IOERR: "the disk refused, as it does when it is full, over a quota or limit, or unplugged. Check it",
    sqlite3.SQLITE_BUSY: "another program is holding it. Let that finish",
    sqlite3.SQLITE_READONLY: "it is read-only. Make it and its folder writable",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened. Check that its folder is there and writable, on a disk with space",
}
_MAKE_ROOM = Remedy("Make room; the same command carries on.", "make-room")


class DiskError(UserError):
    """The disk failed, and the file is not at fault. The next write would fail too, so work should stop."""


def require_room(folder: Path, size: int, purpose: str, remedy: Remedy = _MAKE_ROOM) -> None:
    if size > (free := shutil.disk_usage(folder).free):
        raise DiskError(
            f"{purpose} needs {size // MEGABYTE:,} MB, and the disk of {folder} has {free // MEGABYTE:,} MB free.",
            remedy,
        )


@contextmanager
def writing(path: Path | str | None) -> Iterator[None]:
    """Turn a full disk, or an SQLite file that is locked or read-only, into a `DiskError` that names `path`.

    Other errors pass, among them SQLite's for a damaged file. Opening an SQLite file may write too.
    Without a path, the message names the file that the error names.
    """
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        path = path or getattr(error, "filename", None) or "the results"
        if (cause := _cause(error, Path(str(path)).absolute())) is None:
            raise
        raise DiskError(f"Could not write {path}: {cause}, then try again. Nothing that was saved is lost.") from None


def _cause(error: Exception, path: Path) -> str | None:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    # safetensors and h5py give the system's words, but not its number.
    for number, cause in _NO_ROOM.items():
        if getattr(error, "errno", None) == number or os.strerror(number) in str(error):
            return cause
    # SQLite, numpy and torch may tell only that a write fell short.
    is_short = isinstance(error, OSError | RuntimeError) and any(
        words in str(error) for words in (" requested and ", "file write failed", "unexpected pos")
    )
    if is_short or code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
        folder = next(each for each in path.parents if each.exists())
        return _FULL if shutil.disk_usage(folder).free < MEGABYTE else _SQLITE_CAUSES[code or sqlite3.SQLITE_IOERR]
    return _SQLITE_CAUSES.get(code)
