"""Teach: from dropped photos to a name, and the names so far with their crops."""

from dataclasses import asdict
from pathlib import Path

from captioner.names.roster import examples_of, forget_name, forget_photo, rename_name
from review_app import jobs, payloads, session, transfers, uploads
from review_app.request import Payload, Request
from synth.core.errors import UserError
from synth.review.previews import FULL_SIDE, file_preview

CROP_SIDE = 160
MOST_WAITING = 30


def receive(upload: transfers.Upload) -> None:
    if len(uploads.waiting()) >= MOST_WAITING:
        raise UserError(f"{upload.file} would be more than {MOST_WAITING} photos, the limit for one lesson.")
    session.begin()
    uploads.keep(upload.file.rpartition("/")[2], upload.data, waits=True)


def act(request: Request) -> None:
    event = request.event
    name, original = event.get("name", ""), uploads.original(event.get("photo", ""))
    if event["type"] in ("remove", "rename", "forget"):
        jobs.require_free("names")
    match event["type"]:
        case "discard":
            uploads.discard(original)
        case "teach":
            if not (name.strip() and (waiting := uploads.waiting())):
                raise UserError("Add a few photos, and type a name.")
            jobs.submit(
                f"Teach {name}", {"name": name, "photos": waiting, "kind": event["kind"].strip() or None}, place="teach"
            )
        case "open-crop" | "fix" if original is None:
            raise UserError("The whole photo is not here. Remove the crop, and add the photo again.")
        case "open-crop" if original:
            shown = {key: event[key] for key in ("name", "photo", "corners")}
            request.dialog = {"kind": "crop", "picture": asdict(file_preview(original, FULL_SIDE)), **shown}
        case "fix":
            jobs.submit(
                f"Fix a crop of {name}", {"name": name, "photos": [original], "box": event["corners"]}, place="teach"
            )
        case "remove":
            forget_photo(session.workspace(), name, event["photo"])
            uploads.discard(original)
            request.say(f"{name} is no longer known by that photo.")
        case "rename":
            request.say(f"{name} is now {rename_name(session.workspace(), name, event['new']).name}.")
        case "forget":
            examples = examples_of(session.workspace()).get(name, [])
            forget_name(session.workspace(), name)
            uploads.discard(*(uploads.original(each["photo"]) for each in examples))
            request.say(f"Forgot {name}.")


def draw(request: Request) -> Payload:
    shown_jobs, kinds = payloads.jobs("names", "teach"), session.taught()
    examples = examples_of(session.workspace()) if kinds else {}
    return {
        "page": "teach",
        "jobs": shown_jobs,
        "limits": transfers.limits(MOST_WAITING),
        "waiting": [
            {"photo": path.parent.name, "file": path.name, "picture": asdict(file_preview(path))}
            for path in uploads.waiting()
        ],
        "names": [
            {"name": name, "kind": kinds.get(name), "crops": [_crop(e) for e in own if e["role"] != "look-alike"]}
            for name, own in reversed(examples.items())
        ],
    }


def _crop(example: Payload) -> Payload:
    picture = asdict(file_preview(Path(example.pop("crop")), CROP_SIDE))
    return example | {"picture": picture, "can_fix": bool(uploads.original(example["photo"]))}
