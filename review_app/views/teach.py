"""Teach: from dropped photos to a name, and the names so far with their crops."""

from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path
from urllib.parse import quote

from captioner.index.store import Index
from captioner.names.roster import change_kind, examples_of, forget_name, forget_photo, rename_name, restore_photo
from captioner.names.wording import checked_kind, checked_name
from review_app import albums, jobs, orders, progress, remedies, session, transfers, uploads
from review_app.request import Payload, Request
from synth.core.errors import UserError
from synth.data.problems import counted
from synth.jobs import records
from synth.review.previews import FULL_SIDE, file_preview

CROP_SIDE = 224
MOST_WAITING = 30


def receive(upload: transfers.Upload) -> None:
    if len(uploads.waiting()) >= MOST_WAITING:
        raise UserError(f"{upload.file} would be more than {MOST_WAITING} photos, the limit for one lesson.")
    session.begin()
    uploads.keep(upload.file, upload.data)


def act(request: Request) -> None:
    event = request.event
    match event["type"]:
        case "discard" if photo := uploads.original(event["photo"]):
            uploads.release(photo)
            _sweep()
        case "teach":
            if not (event["name"].strip() and (photos := uploads.waiting())):
                raise UserError("Add a few photos, and type a name.")
            name, kind = checked_name(event["name"]), checked_kind(event["kind"]) if event["kind"].strip() else None
            orders.submit("teach", f"Teach {name}", _place("teach", name), name=name, photos=photos, kind=kind)
            uploads.release(*photos)
            _sweep()
            albums.update(albums.folder_of(request))
        case "open-crop":
            picture, corners = file_preview(_original(event["photo"]), FULL_SIDE), event["box"].split(",")
            request.dialog = {"kind": "crop", "picture": asdict(picture), "corners": [*map(float, corners)]}
            request.dialog |= {"name": event["name"], "photo": event["photo"]}
        case "fix":
            if (name := event["name"]) not in session.taught():
                raise UserError(f"{name} has been renamed or forgotten.")
            photos, title = [_original(event["photo"])], f"Fix a crop of {name}"
            orders.submit("teach", title, _place("fix", name), name=name, photos=photos, box=event["corners"])
            albums.update(albums.folder_of(request))
        case "remove" | "restore" | "change-kind" | "rename" | "forget":
            progress.require_all_taught()  # a lesson holds the names' lock, and goes by their spelling
            _change(request, event["name"])
            if event["type"] != "rename":
                albums.update(albums.folder_of(request))


def _change(request: Request, name: str) -> None:
    event, workspace = request.event, session.workspace()
    match event["type"]:
        case "remove":
            request.memory["forgotten"] = forget_photo(workspace, name, event["photo"])
            for job in jobs.listed("names"):  # an answer's warning about that photo is settled
                if job.command.place == f"answer-{event['photo']}" and job.state == "done":
                    records.remove(session.root(), job.id)
            undo = remedies.button("Undo", "teach", "restore", name=name)
            request.say(f"{name} is no longer known by that photo.", undo)
        case "restore":
            if (forgotten := request.memory.pop("forgotten", None)) is None:
                raise UserError("That can no longer be undone. Add the photo again.")
            restore_photo(workspace, forgotten)
            request.say("The photo is back.")
        case "change-kind":
            request.say(f"The kind of {name} is now {change_kind(workspace, name, event['new'])}.")
        case "rename":
            _tell_of_edits(request, name, f"{name} is now {rename_name(workspace, name, event['new']).name}.")
        case "forget":
            photos = {each["photo"] for each in examples_of(workspace).get(name, [])}
            forget_name(workspace, name)
            for job_id, taught_from in _lessons().items():
                if photos & taught_from:
                    records.remove(session.root(), job_id)
            _sweep()
            _tell_of_edits(request, name, f"Forgot {name}.")


def _tell_of_edits(request: Request, name: str, text: str) -> None:
    """The user's own text is never rewritten."""
    if count := sum(name in (each.edit or "") for each in albums.photos_of(albums.folder_of(request))):
        show = remedies.link("Show", "captions", show="edited", words=name)
        request.say(f"{text} The old name stays in {counted(count, 'caption')} that you edited.", show)
    else:
        request.say(text)


def draw(request: Request) -> Payload:
    shown_jobs, kinds = progress.shown_jobs("update"), session.taught()  # first, so that a done lesson's name is there
    examples = examples_of(session.workspace()) if kinds else {}
    originals = _originals({each["photo"] for own in examples.values() for each in own if each["role"] == "photo"})
    return {
        "page": "teach",
        "jobs": shown_jobs,
        "outcome": progress.outcome(shown_jobs, "teach"),
        "limits": transfers.limits(MOST_WAITING),
        "waiting": [
            {"photo": path.parent.name, "file": path.name, "picture": asdict(file_preview(path))}
            for path in uploads.waiting()
        ],
        "names": [
            {
                "name": name,
                "kind": kinds.get(name),
                "place": _place("fix", name),
                "crops": [_crop(each, each["photo"] in originals) for each in own if each["role"] != "look-alike"],
            }
            for name, own in reversed(examples.items())
        ],
    }


def _crop(example: Payload, has_original: bool) -> Payload:
    picture = asdict(file_preview(Path(example.pop("crop")), CROP_SIDE))
    return example | {"picture": picture, "can_fix": has_original and example["role"] == "photo"}


def _place(section: str, name: str) -> str:
    return f"{section}-{quote(name, safe='')}"


def _originals(digests: Collection[str]) -> dict[str, Path]:
    """The whole photos that are at hand. A visitor from another machine sees only those that were dropped."""
    found = {digest: path for digest in digests if (path := uploads.original(digest))}
    if len(found) < len(digests):
        with Index.opened(session.root()) as index:
            for file, digest, _ in index.whereabouts({*digests} - found.keys()):
                if session.is_private() or Path(file).is_relative_to(albums.dropped()):
                    found[digest] = Path(file)
    return found


def _original(digest: str) -> Path:
    if (path := _originals([digest]).get(digest)) is None:
        raise UserError("The whole photo is no longer here. Add it again.")
    return path


def _lessons() -> dict[str, set[str]]:
    """The digests of the dropped photos that each listed job teaches from."""
    teaching = (job for job in jobs.listed("names") if job.command.program == "worker" and job.name == "teach")
    return {
        job.id: {Path(each).parent.name for each in orders.parts(job.command)[1].get("photos", ())} for job in teaching
    }


def _sweep() -> None:
    """A listed job may be tried again, or ask for a box in a photo that it left out."""
    needed = set[str]().union(*_lessons().values())
    uploads.sweep(needed | {each["photo"] for own in examples_of(session.workspace()).values() for each in own})
