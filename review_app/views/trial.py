"""Try: captions for dropped photos or a folder, with corrections and a download. A user's folder is only read."""

import os
import shutil
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path

import captioner
from captioner.library.descriptions import Description
from captioner.library.formats import as_csv
from review_app import jobs, payloads, session, transfers, uploads
from review_app.request import Payload, Request
from synth.core import events
from synth.core.errors import UserError
from synth.data.folders import photos_in
from synth.review.browsing import page_within
from synth.review.previews import file_preview

PHOTOS_PER_PAGE = 12
PHOTO_SIDE = 400
QUESTIONS_SHOWN = 3
MOST_DROPPED = 500
MOST_IN_A_FOLDER = 20_000


def receive(upload: transfers.Upload) -> None:
    if len(_photos(dropped := session.root() / uploads.TRY)) >= MOST_DROPPED:
        raise UserError(f"{upload.file} would be more than {MOST_DROPPED} photos. Clear these first.")
    session.begin()
    uploads.save(dropped, upload.file.rpartition("/")[2], upload.data)


def act(request: Request) -> None:
    event, dropped = request.event, session.root() / uploads.TRY
    match event["type"]:
        case "choose-folder":
            request.address |= {"folder": str(session.server_folder(event["path"])), "page": "1"}
        case "uploaded" | "caption" | "correct":
            session.begin()
            if event["type"] == "uploaded":
                request.keep("folder", None)
            lessons = _lessons(folder := _folder(request), event.get("corrections", []))
            jobs.submit(
                "Teach the corrections" if lessons else "Caption photos", *lessons, folder=folder, place="caption"
            )
        case "answer":
            jobs.submit("Teach the answer", _answer(folder := _folder(request), event), folder=folder, place="caption")
        case "clear":
            jobs.require_free("names")
            shutil.rmtree(dropped, ignore_errors=True)
        case "download":
            rows = [
                replace(each, file=each.file.removeprefix(f"{dropped}{os.sep}")) for each in captions(_folder(request))
            ]
            request.send_file("captions.csv", as_csv(rows))


def draw(request: Request) -> Payload:
    shown_jobs, folder = (
        payloads.jobs("names", "caption"),
        _folder(request),
    )  # first, so that a done job's captions are there
    photos, known = _photos(folder), {each.file: each for each in captions(folder)}
    page, pages = page_within(request.page_number, len(photos), PHOTOS_PER_PAGE)
    request.keep("page", page if page > 1 else None)
    return {
        "page": "try",
        "jobs": shown_jobs,
        "limits": transfers.limits(MOST_DROPPED),
        "names": [*session.taught()],
        "photos": len(photos),
        "captioned": len(known),
        "stale": any(each.outdated for each in known.values()),
        "questions": _questions(folder, [each.file for each in known.values() if each.unsure]),
        "paging": (page, pages),
        "rows": [
            {
                "file": str(Path(photo).relative_to(folder)),
                "caption": known[photo].caption if photo in known else None,
                "names": known[photo].names if photo in known else [],
                "unsure": known[photo].unsure if photo in known else [],
                "picture": asdict(file_preview(Path(photo), PHOTO_SIDE)),
            }
            for photo in photos[(page - 1) * PHOTOS_PER_PAGE : page * PHOTOS_PER_PAGE]
        ],
    }


def captions(folder: Path) -> list[Description]:
    """What the index has for the folder's photos. This loads no model."""
    if not (session.has_begun() and folder.is_dir()):
        return []
    with events.listening(lambda _: None):  # the job that captions shows the same notes
        return captioner.Captioner.for_workspace(session.workspace()).known(folder)


def _questions(folder: Path, unsure: list[str]) -> list[Payload]:
    """The index has all that these photos' questions need, so this loads no model."""
    with events.listening(lambda _: None):
        asked = captioner.questions(session.workspace(), unsure)[:QUESTIONS_SHOWN] if unsure else []
    shown = []
    for each in asked:
        picture = asdict(file_preview(Path(each.file), PHOTO_SIDE, [each.box]))
        file = str(Path(each.file).relative_to(folder))
        shown.append({"file": file, "name": each.name, "box": each.box, "picture": picture})
    return shown


def _answer(folder: Path, event: Payload) -> Payload:
    """A correction of one box."""
    [lesson] = _lessons(folder, [event])
    return lesson | {"box": event["box"]}


def _folder(request: Request) -> Path:
    return session.server_folder(typed) if (typed := request.address.get("folder")) else session.root() / uploads.TRY


def _photos(folder: Path) -> list[str]:
    found = [*islice(photos_in([folder]), MOST_IN_A_FOLDER + 1)] if folder.is_dir() else []
    if len(found) > MOST_IN_A_FOLDER:
        raise UserError(
            f"That folder has over {MOST_IN_A_FOLDER:,} photos. Choose a smaller one, or run `captioner caption`."
        )
    return found


def _lessons(folder: Path, corrections: list[Payload]) -> list[Payload]:
    """A correction has a `file`, a `name`, and whether the photo `shows` it."""
    photos, lessons = {*map(Path, _photos(folder))}, dict[str, Payload]()
    for each in corrections:
        if (path := folder / each["file"]) not in photos:
            raise UserError(f"{each['file']} is no longer among the photos.")
        if each["shows"] and path.stat().st_size <= transfers.MOST_MEGABYTES * 10**6:
            path = uploads.keep(path.name, path.read_bytes())  # so that its crop can be fixed on the Teach page
        lesson = lessons.setdefault(each["name"], {"name": each["name"], "photos": [], "not_photos": []})
        lesson["photos" if each["shows"] else "not_photos"].append(path)
    return [*lessons.values()]
