"""What all tabs share: the workspace, which need not exist yet."""

import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from captioner.names.roster import list_names
from synth.core.errors import UserError
from synth.data.records import Photo, PhotoId
from synth.data.schema import ADDITIONS_FILE, CATALOG_FILE
from synth.pairs.store import PairStore
from synth.pairs.verdicts import default_reviewer
from synth.review.serving import Launch, is_loopback
from synth.workspace import SETTINGS_FILE, Workspace, make_if_absent


def launch() -> Launch:
    return Launch.from_json(sys.argv[1])


def root() -> Path:
    return Path(launch().workspace)


def begin() -> None:
    """Make the folder a workspace. Only looking at the app leaves nothing there."""
    make_if_absent(root())


def has_begun() -> bool:
    return (root() / SETTINGS_FILE).is_file()


def modified(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_mtime_ns
    return 0


def stamp() -> tuple[int, ...]:
    """Changes when the settings or the data do."""
    return tuple(modified(root() / name) for name in (SETTINGS_FILE, CATALOG_FILE, ADDITIONS_FILE, "lexicon.toml"))


def workspace() -> Workspace:
    """Opened again after a change, so that none needs a restart."""
    return _workspace(launch().to_json(), stamp())


@lru_cache(maxsize=1)
def _workspace(*_stamps: object) -> Workspace:
    return Workspace.open(root(), launch().overrides)


def has_data() -> bool:
    return has_begun() and workspace().has_data


def taught() -> dict[str, str | None]:
    """Each taught name's kind."""
    return {each.name: each.kind for each in list_names(workspace()) if each.source == "teach"} if has_begun() else {}


def store() -> PairStore:
    return workspace().pairs


def photo(photo_id: PhotoId) -> Photo:
    """Opens the catalog only now, so that pairs can be reviewed while the user's data is away."""
    return workspace().catalog.photo(photo_id)


def is_private() -> bool:
    return is_loopback(launch().host)


def first_reviewer() -> str:
    """The login, unless the visitor may be someone else."""
    return default_reviewer() if is_private() else ""


def server_folder(typed: str) -> Path:
    """A relative path counts from the workspace. Quotes, as a file manager copies them, are dropped."""
    if not is_private():
        raise UserError("Folders on the server can be chosen only when the app listens on this machine alone.")
    text = typed.strip().strip("\"'")
    with suppress(OSError, RuntimeError, ValueError):
        if (path := (root() / Path(text).expanduser()).resolve()).is_dir():
            return path
    raise UserError(f"There is no folder {text:.200}.")
