"""What all tabs share: the workspace, which need not exist yet."""

import sys
from functools import lru_cache
from pathlib import Path

from synth.core.errors import UserError
from synth.data.records import Photo, PhotoId
from synth.data.schema import ADDITIONS_FILE, CATALOG_FILE
from synth.pairs.store import PairStore
from synth.pairs.verdicts import default_reviewer
from synth.review.serving import Launch, is_loopback
from synth.workbench import folders
from synth.workbench.bench import Bench, modified
from synth.workspace import SETTINGS_FILE, Workspace, make_if_absent


def launch() -> Launch:
    return Launch.from_json(sys.argv[1])


def bench() -> Bench:
    return Bench(Path(launch().workspace), launch().overrides)


def begin() -> None:
    """Only looking at the app leaves nothing in the folder."""
    make_if_absent(bench().root)


def workspace() -> Workspace:
    """Opened again when its settings or data change, so that neither needs a restart."""
    files = SETTINGS_FILE, CATALOG_FILE, ADDITIONS_FILE, "lexicon.toml"
    return _workspace(*(modified(bench().root / name) for name in files))


@lru_cache(maxsize=1)
def _workspace(*_stamps: int) -> Workspace:
    return Workspace.open(launch().workspace, launch().overrides)


def has_data() -> bool:
    return (bench().root / SETTINGS_FILE).is_file() and workspace().has_data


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
    if not is_private():
        raise UserError("Folders on the server can be chosen only when the app listens on this machine alone.")
    return folders.existing(typed, bench().root)
