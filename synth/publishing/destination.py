"""Writing into a folder of the user's without overwriting or deleting any file of theirs.

A manifest in the folder holds the checksum of each file that psnoc put there. Only a file that still has that
checksum is replaced or deleted. New files are finished in a hidden folder, so a failure leaves the old ones whole.
"""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from synth.core.atomic import write_json
from synth.core.errors import UserError, refuse_newer_format
from synth.data.folders import is_clutter

FORMAT = 1
UNFINISHED = ".psnoc-unfinished"


class _Manifest(BaseModel):
    format: int
    files: dict[str, str] = {}


@contextmanager
def replacing(workspace_root: Path, folder: Path, manifest_name: str, *, shared: bool) -> Iterator[Path]:
    """Yield an empty folder. What is written there then takes the place of the manifest's files in `folder`.

    Unless it is `shared`, a folder with no manifest must be empty but for hidden files, such as a clone's `.git`.
    """
    manifest, staging = folder / manifest_name, folder / UNFINISHED
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Name a folder.")
    with _only_writer(workspace_root):
        if not shared and not manifest.exists():
            _refuse_contents(folder)
        _unchanged_files(manifest)  # refuse now, and not only after the work
        if staging.exists():
            shutil.rmtree(staging)
        staging.mkdir(parents=True)
        try:
            yield staging
            _swap(staging, manifest)
        finally:
            shutil.rmtree(staging)


@contextmanager
def _only_writer(workspace_root: Path) -> Iterator[None]:
    try:
        lock = FileLock(workspace_root / ".publishing.lock").acquire(timeout=0)
    except Timeout:
        raise UserError(f"An export or card is being written from {workspace_root}. Wait for it to end.") from None
    with lock:
        yield


def _refuse_contents(folder: Path) -> None:
    if found := sorted(path.name for path in folder.glob("*") if not is_clutter(path.name)):
        raise UserError(f"{folder} holds {found[0]}, and is not an export of psnoc's. Name a new or empty folder.")


def _unchanged_files(manifest: Path) -> list[Path]:
    """The manifest's files that are still there. Raises if the user has changed one."""
    if not manifest.exists():
        return []
    try:
        listed = _Manifest.model_validate_json(manifest.read_bytes())
    except ValidationError:
        raise UserError(f"{manifest} is damaged, so psnoc cannot tell its own files. Name another folder.") from None
    refuse_newer_format(manifest, listed.format, FORMAT)
    folder = manifest.parent.resolve()
    present = {folder / name: checksum for name, checksum in listed.files.items() if (folder / name).exists()}
    for path, checksum in present.items():
        if not path.resolve().is_relative_to(folder) or not path.is_file() or _checksum(path) != checksum:
            raise UserError(f"{path} has changed since psnoc wrote it. Move it away, or name another folder.")
    return list(present)


def _swap(staging: Path, manifest: Path) -> None:
    """Wherever this is cut short, the manifest covers every file of ours, so the same command can finish the job."""
    folder, old = manifest.parent.resolve(), _unchanged_files(manifest)
    # Pictures come first and go last, so that no index ever names a missing one.
    names = sorted(
        (path.relative_to(staging) for path in staging.rglob("*") if path.is_file()),
        key=lambda name: (name.suffix not in (".jpg", ".png"), name),
    )
    for path in sorted({folder / name for name in names}.difference(old)):
        if path.exists() or path.is_symlink():
            raise UserError(f"{path} is in the way, and psnoc did not write it. Move it away, or name another folder.")
    for parent in {folder / name.parent for name in names}:
        parent.mkdir(parents=True, exist_ok=True)
    checksums = {name.as_posix(): _checksum(staging / name) for name in names}
    write_json(staging / manifest.name, _Manifest(format=FORMAT, files=checksums).model_dump())

    for path in reversed(old):
        path.unlink()
    (staging / manifest.name).replace(manifest)
    for name in names:
        (staging / name).replace(folder / name)
    for parent in {path.parent for path in old}:
        if not any(parent.iterdir()):
            parent.rmdir()


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
