"""The photos that the pages for captions and names are about: a chosen folder, or else those that were dropped."""

import os
import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import captioner
from captioner.index.store import Index
from captioner.library.album import Album, AlbumPhoto
from captioner.library.describing import Describer
from captioner.library.exporting import Export
from captioner.names import store
from review_app import orders, remedies, session, uploads
from review_app.request import Request
from synth.core import events
from synth.core.atomic import write_bytes
from synth.core.errors import UserError

DROPPED = "dropped"  # in an address, in the place of a folder

_LAST_CHOSEN = ".uploads/folder"
_reading = threading.Lock()


def dropped() -> Path:
    return session.root() / uploads.TRY


def folder_of(request: Request) -> Path:
    """A tab stays with its folder, even if another tab chooses another."""
    text = request.address.get("folder") or _last_chosen()
    folder = Path(text) if session.is_private() and Path(text).is_absolute() and "\0" not in text else dropped()
    if request.view in ("captions", "confirm"):
        request.keep("folder", DROPPED if folder == dropped() else folder)
    return folder


def choose(request: Request, folder: Path) -> None:
    session.begin()
    photos_of(folder, rescan=True)  # it may have too many
    write_bytes(session.root() / _LAST_CHOSEN, b"" if folder == dropped() else os.fsencode(folder))
    if request.view == "captions":
        request.address = {"view": "captions", "folder": DROPPED if folder == dropped() else str(folder)}


def photos_of(folder: Path, *, rescan: bool = False) -> list[AlbumPhoto]:
    """This loads no model. Unless `rescan`, a change to a large folder's files may take some seconds to show."""
    if not session.has_begun():
        return []
    stamp = session.stamp(), session.modified(session.root() / store.FOLDER / store.FILE)
    # The job that captions shows the same notes.
    with _reading, events.listening(lambda _: None), Index.opened(session.root()) as index:
        album = _album(folder, folder == dropped())
        if rescan:
            album.rescan()
        return album.photos(index, describer, stamp)


def photos_or_problem(folder: Path, *, rescan: bool = False) -> tuple[list[AlbumPhoto], str | None]:
    """A page must show even so, since another folder is chosen there."""
    if folder != dropped() and not folder.is_dir():
        return [], f"{folder} is no longer there. If it has moved, open it in its new place: its captions follow."
    try:
        return photos_of(folder, rescan=rescan), None
    except UserError as error:
        return [], remedies.of_error(error)["text"]


def photo_with(folder: Path, digest: str) -> AlbumPhoto:
    if found := next((each for each in photos_of(folder) if each.digest == digest), None):
        return found
    raise UserError("That photo is no longer in the folder.")


def describer(index: Index) -> Describer:
    return _captioner().describer(index)


def export(folder: Path, index: Index) -> Export:
    """Of the captions as the page shows them."""
    descriptions = [each.description() for each in photos_of(folder, rescan=True) if each.caption]
    return Export(index, folder, descriptions, _captioner().kinds)


def update(folder: Path, first: Iterable[str] = ()) -> None:
    """Have the captions that are out of date brought up to date, `first` those of these digests."""
    if any(each.last.caption for each in photos_or_problem(folder)[0]):
        orders.submit("update", "Bring the captions up to date", "update", folder=folder, first=[*first])


def name_in(folder: Path, file: str) -> str:
    return Path(file).relative_to(folder).as_posix()


def _captioner() -> captioner.Captioner:
    return captioner.Captioner.for_workspace(session.workspace())


def _last_chosen() -> str:
    with suppress(OSError):
        return os.fsdecode((session.root() / _LAST_CHOSEN).read_bytes())
    return DROPPED


_album = lru_cache(maxsize=4)(Album)
