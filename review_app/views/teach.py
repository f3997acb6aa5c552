"""Teach: from dropped photos to a name, and the names so far with their crops."""

from base64 import b64decode
from dataclasses import asdict

from review_app import payloads, session
from review_app.request import Payload, Request
from synth.review.previews import FULL_SIDE, file_preview
from synth.workbench.teaching import MOST_WAITING, Teaching
from synth.workbench.uploads import MOST_MEGABYTES

CROP_SIDE = 160


def act(request: Request) -> None:
    event, teaching = request.event, Teaching(session.bench())
    match event["type"]:
        case "upload":
            session.begin()
            teaching.drop(event["file"], b64decode(event["bytes"]))
        case "discard":
            teaching.discard(event["photo"])
        case "teach":
            teaching.teach(event["name"], event["kind"])
        case "open-crop" if original := teaching.original(event["photo"]):
            picture = asdict(file_preview(original, FULL_SIDE))
            request.dialog = {"kind": "crop", "picture": picture} | {
                key: event[key] for key in ("name", "photo", "corners")
            }
        case "fix":
            teaching.fix(event["name"], event["photo"], event["corners"])
        case "remove":
            teaching.forget(event["name"], event["photo"])
            request.say(f"{event['name']} is no longer known by that photo.")
        case "rename":
            teaching.rename(event["name"], event["new"])
            request.say(f"{event['name']} is now {event['new']}.")
        case "forget":
            teaching.forget(event["name"])
            request.say(f"Forgot {event['name']}.")


def draw(request: Request) -> Payload:
    jobs, teaching = payloads.jobs("names"), Teaching(session.bench())
    return {
        "page": "teach",
        "jobs": jobs,
        "limits": {"megabytes": MOST_MEGABYTES, "photos": MOST_WAITING},
        "waiting": [
            {"photo": photo, "file": path.name, "picture": asdict(file_preview(path))}
            for photo, path in teaching.waiting().items()
        ],
        "names": [
            {
                "name": name.name,
                "kind": name.kind,
                "crops": [
                    each.model_dump(exclude={"crop"})
                    | {
                        "picture": asdict(file_preview(each.crop, CROP_SIDE)),
                        "can_fix": bool(teaching.original(each.photo)),
                    }
                    for each in name.examples
                    if each.role != "look-alike"
                ],
            }
            for name in reversed(teaching.names())
        ],
    }
