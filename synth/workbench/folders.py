"""Choosing a folder on the machine that the app runs on."""

from dataclasses import dataclass
from pathlib import Path

from synth.core.errors import UserError
from synth.data.photos import is_clutter

MOST_SHOWN = 200


@dataclass(frozen=True)
class Listing:
    path: str
    parent: str
    folders: list[tuple[str, str]]  # (name, path)


def existing(typed: str, root: Path) -> Path:
    """A relative path counts from the workspace. Quotes, as a file manager copies them, are dropped."""
    text = typed.strip().strip("\"'")
    try:
        if (path := (root / Path(text).expanduser()).resolve()).is_dir():
            return path
    except (OSError, RuntimeError, ValueError):
        pass
    raise UserError(f"There is no folder {text:.200}.")


def listing(path: Path) -> Listing:
    inside = sorted((each for each in path.iterdir() if not is_clutter(each.name) and each.is_dir()), key=str)
    return Listing(str(path), str(path.parent), [(each.name, str(each)) for each in inside[:MOST_SHOWN]])
