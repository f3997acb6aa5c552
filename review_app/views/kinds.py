"""Add a kind: from a folder of bare photos and a library to crops that can be pasted."""

from dataclasses import asdict

from review_app import batches, jobs, payloads, remedies, session, transfers
from review_app.request import Event, Payload, Request
from synth.core.errors import UserError
from synth.data.additions import Additions
from synth.data.library import Library
from synth.data.own_photos import photo_files
from synth.data.records import Rect
from synth.intake.adding.add_object import NO_LIBRARY, checked_name
from synth.intake.adding.changing import forget_object, rename_object, set_dropped
from synth.intake.adding.sheet import Crop, crops_to_check
from synth.review.previews import file_preview, photo_preview
from synth.workspace import Workspace

CROP_SIDE = 220
WAITING_SHOWN = 8


def receive(upload: transfers.Upload) -> None:
    session.begin()
    batches.add(upload)


def act(request: Request) -> None:
    event, name = request.event, request.event.get("name", "")
    if event["type"] in ("add", "candidates", "look-again", "empty-library", "crop", "rename", "forget"):
        jobs.require_free("training")
    match event["type"]:
        case "discard":
            batches.discard(event["place"])
        case "add":
            _add(event)
        case "candidates":
            _run_add(f"Change the candidates of {name}", name, f"kinds/{name}", candidates=event["new"])
        case "look-again":
            _run_add(f"Look for {name} again", name, f"kinds/{name}")
        case "empty-library":
            _run_add("Empty the library", _added()[0], "kinds", library=NO_LIBRARY)
        case "crop":
            set_dropped(session.root(), name, (event["photo"], Rect(*event["rect"])), event["dropped"])
            if name in session.store().reports(request.set_name):
                request.say("The pairs follow when you generate them again.", remedies.link("Make pairs", "pairs"))
        case "rename":
            new = rename_object(session.workspace().catalog, session.store(), name, event["new"])
            request.say(f"{name} is now {new}. Its pairs need making again.")
        case "forget":
            forget_object(session.workspace().catalog, session.store(), name)
            batches.delete_unused()
            request.say(f"Forgot {name}.")


def _add(event: Event) -> None:
    """The photos and the library were each dropped, or are a folder. All is checked before anything moves."""
    folders = {place: session.server_folder(typed) for place in batches.PLACES if (typed := event[place])}
    given = {place for place in batches.PLACES if place in folders or batches.waiting(place)}
    if "kind" in given:
        name = checked_name(Workspace(session.root()).lexicon.canonical(event["name"]), event["name"])
        if "kind" in folders:
            photo_files(folders["kind"], session.root())
    elif "library" in given and _added():
        name = _added()[0]  # a library serves every kind
    else:
        raise UserError("Give some photos of the kind.")
    if "library" not in given and not _has_other_photos():
        raise UserError("Give a library too: photos of other things, which show what is not of this kind.")
    session.begin()
    batches.delete_unused()
    photos, library = (folders.get(place) or batches.seal(place) for place in batches.PLACES)
    _run_add(f"Add {name}" if photos else "Add to the library", name, "kinds", photos=photos, library=library)


def _run_add(title: str, name: str, place: str, **options: object) -> None:
    jobs.start(jobs.command(title, "synth", "add", name, **options), place=place)


def _added() -> tuple[str, ...]:
    return session.workspace().catalog.added() if session.has_data() else ()


def _has_other_photos() -> bool:
    """A library counts before it has its captions, which a cancelled job may not have written."""
    return session.has_data() and bool(Library(session.root()).photos() or session.workspace().catalog.count("paired"))


def draw(request: Request) -> Payload:
    return {
        "page": "kinds",
        "jobs": payloads.jobs("training", "kinds"),
        "limits": transfers.limits(batches.MOST_PHOTOS),
        "waiting": {place: _waiting(place) for place in batches.PLACES},
        "needs_library": not _has_other_photos(),
        "library": _library() if session.has_data() else None,
        "kinds": [_kind(name) for name in reversed(_added())],
    }


def _waiting(place: batches.Place) -> Payload:
    photos = batches.waiting(place)
    shown = [{"file": path.name, "picture": asdict(file_preview(path))} for path in photos[:WAITING_SHOWN]]
    return {"count": len(photos), "shown": shown}


def _library() -> Payload | None:
    library = Library(session.root())
    photos, showing = {each.photo.id for each in library.photos()}, library.showing()
    return {"photos": len(photos), "left_out": len(photos & showing.keys())} if photos else None


def _kind(name: str) -> Payload:
    additions = Additions(session.root())
    photos, dropped = additions.photos_of(name), additions.dropped(name)
    return {
        "name": name,
        "photos": len(photos),
        "kept": sum(each.kept for each in photos),
        "unsearched": sum(not (each.kept or each.boxes) and each.score is None for each in photos),
        "candidates": session.workspace().lexicon.entry(name).candidates,
        "crops": [_crop(crop) | {"dropped": crop.key in dropped} for crop in crops_to_check(photos)],
    }


def _crop(crop: Crop) -> Payload:
    photo, rect = crop.key
    picture = photo_preview(lambda _: crop.own.photo, photo, CROP_SIDE, (rect,), crop=True)
    return {"photo": photo, "rect": rect, "label": crop.label, "heap": crop.box.crowd, "picture": asdict(picture)}
