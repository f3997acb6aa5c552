"""Files that appear whole or not at all."""

import errno
import glob
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from synth.core import disk


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write; it replaces `path` once the block ends without an error."""
    unfinished = path.with_name(f".{os.getpid()}.{path.name}")
    with disk.writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield unfinished
            put_in_place(unfinished, path)
        finally:
            unfinished.unlink(missing_ok=True)


def remove_leftovers(path: Path) -> None:
    """Of writes to `path` by processes that were killed."""
    for unfinished in path.parent.glob(f".[0-9]*.{glob.escape(path.name)}"):
        writer, _, name = unfinished.name[1:].partition(".")
        if writer.isdecimal() and name == path.name and not psutil.pid_exists(int(writer)):
            unfinished.unlink(missing_ok=True)


def put_in_place(finished: Path, path: Path) -> None:
    """A rename can reach the disk before the bytes do, and a power cut would then leave an empty file."""
    sync(finished)
    finished.replace(path)
    sync(path.parent)


def sync(path: Path) -> None:
    if path.is_dir() and os.name == "nt":
        return  # Windows cannot open a folder, and logs a rename by itself
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network file systems have no such call
            raise
    finally:
        os.close(descriptor)


def write_bytes(path: Path, data: bytes) -> None:
    with atomic_path(path) as unfinished:
        unfinished.write_bytes(data)


def write_json(path: Path, value: object) -> None:
    write_bytes(path, json.dumps(value, indent=1, ensure_ascii=False).encode() + b"\n")
