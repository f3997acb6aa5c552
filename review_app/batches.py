"""Dropped photos of a kind or of the library. They wait in a folder of their own, which `synth add` is then given."""

import shutil
from pathlib import Path
from typing import Literal, get_args

from review_app import session, uploads
from review_app.transfers import Upload
from synth.core.errors import UserError
from synth.data.additions import Additions
from synth.data.library import Library
from synth.jobs.records import new_id

Place = Literal["kind", "library"]
PLACES: tuple[Place, ...] = get_args(Place)

FOLDER = ".uploads/kinds"
MOST_PHOTOS = 500


def waiting(place: Place) -> list[Path]:
    return sorted(_folder(place).glob("[!.]*"))


def add(upload: Upload) -> None:
    place: Place = "library" if upload.place == "library" else "kind"
    if len(waiting(place)) >= MOST_PHOTOS:
        raise UserError(f"{upload.file} would be more than {MOST_PHOTOS} photos, the limit for one folder.")
    uploads.save(_folder(place), upload.file.rpartition("/")[2], upload.data)


def discard(place: Place) -> None:
    shutil.rmtree(_folder(place), ignore_errors=True)


def seal(place: Place) -> Path | None:
    """The waiting photos under a lasting name, so that later drops begin a new batch."""
    return _folder(place).rename(_folder(f"{place}-{new_id()}")) if waiting(place) else None


def delete_unused() -> None:
    """By name, since the workspace may have moved."""
    root = session.root()
    used = {each.name for each in (*Additions(root).folders(), *Library(root).folders())} if session.has_data() else ()
    for folder in root.glob(f"{FOLDER}/*-*"):
        if folder.name not in used:
            shutil.rmtree(folder, ignore_errors=True)


def _folder(name: str) -> Path:
    return session.root() / FOLDER / name
