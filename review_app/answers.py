"""What the user has said of whether a photo shows a name. An answer counts at once, and the worker teaches it."""

from collections import defaultdict
from pathlib import Path

from captioner.library.album import AlbumPhoto
from captioner.names.store import FOLDER, Corners, Taught
from review_app import albums, orders, progress, session


def give(folder: Path, photo: AlbumPhoto, name: str, shows: bool | None, box: Corners | None = None) -> None:
    """None takes the answer back."""
    said = {True: f"is {name}", False: f"is not {name}", None: f"may or may not be {name}"}[shows]
    title, place = f"{albums.name_in(folder, photo.file)} {said}", f"answer-{photo.digest}"
    orders.submit("answer", title, place, name=name, file=photo.file, photo=photo.digest, shows=shows, box=box)


def standing() -> defaultdict[str | None, dict[str, bool]]:
    """By digest and name: whether the photo is said to show it."""
    waiting, said = progress.lessons(), defaultdict[str | None, dict[str, bool]](dict)
    for name in Taught.read(session.root() / FOLDER).names:
        for each in (*name.having("not"), *name.having("photo")):
            said[each.source.photo][name.name] = each.role == "photo"
    for work, answer in (orders.parts(job.command) for job in reversed(waiting)):
        if work == "answer" and answer["shows"] is None:
            said[answer["photo"]].pop(answer["name"], None)
        elif work == "answer":
            said[answer["photo"]][answer["name"]] = answer["shows"]
    return said
