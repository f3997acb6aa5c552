"""Try: captions for dropped photos or a folder, with corrections and a download."""

from base64 import b64decode
from dataclasses import asdict

from review_app import payloads, session
from review_app.request import Payload, Request
from synth.review.browsing import page_within
from synth.review.previews import file_preview
from synth.workbench.teaching import Teaching
from synth.workbench.trying import MOST_DROPPED, Trial
from synth.workbench.uploads import MOST_MEGABYTES

PHOTOS_PER_PAGE = 12
PHOTO_SIDE = 400


def act(request: Request) -> None:
    event = request.event
    match event["type"]:
        case "upload":
            session.begin()
            request.keep("folder", None)
            _trial(request).drop(event["file"], b64decode(event["bytes"]))
        case "uploaded" if not session.bench().is_busy("names"):
            _trial(request).caption()
        case "choose-folder":
            folder = session.server_folder(event["path"])
            session.begin()
            request.address |= {"folder": str(folder), "page": "1"}
        case "caption":
            session.begin()
            _trial(request).caption()
        case "correct":
            _trial(request).correct(event["corrections"])
        case "clear":
            _trial(request).clear()
        case "download":
            request.dialog = {"kind": "download", "file": "captions.csv", "text": _trial(request).as_csv()}


def draw(request: Request) -> Payload:
    jobs, trial = payloads.jobs("names"), _trial(request)
    rows = trial.captioned()
    page, pages = page_within(request.page_number, len(rows), PHOTOS_PER_PAGE)
    request.keep("page", page if page > 1 else None)
    return {
        "page": "try",
        "jobs": jobs,
        "limits": {"megabytes": MOST_MEGABYTES, "photos": MOST_DROPPED},
        "names": [each.name for each in Teaching(session.bench()).names()],
        "photos": len(rows),
        "captioned": sum(each.caption is not None for each in rows),
        "stale": trial.is_stale,
        "paging": (page, pages),
        "rows": [
            {
                "file": each.file,
                "caption": each.caption,
                "names": each.names,
                "picture": asdict(file_preview(each.path, PHOTO_SIDE)),
            }
            for each in rows[(page - 1) * PHOTOS_PER_PAGE : page * PHOTOS_PER_PAGE]
        ],
    }


def _trial(request: Request) -> Trial:
    typed = request.address.get("folder")
    return Trial(session.bench(), session.server_folder(typed) if typed else None)
