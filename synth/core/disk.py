"""Space on the disk."""

import shutil
from pathlib import Path

from synth.core.errors import UserError

MEGABYTE = 1 << 20


def require_room(
    folder: Path, size: int, purpose: str, remedy: str = "Make room; the same command carries on."
) -> None:
    if size > (free := shutil.disk_usage(folder).free):
        raise UserError(
            f"{purpose} needs {size // MEGABYTE:,} MB, and the disk of {folder} has {free // MEGABYTE:,} MB free. "
            f"{remedy}"
        )
