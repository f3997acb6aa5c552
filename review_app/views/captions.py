"""Captions: those of a folder or of dropped photos, to read, fix and export. A folder is written to only on request."""

import re
import secrets
import shutil
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from captioner.index.store import Index
from captioner.library.album import AlbumPhoto
from review_app import albums, answers, jobs, orders, progress, remedies, session, transfers, uploads
from review_app.request import Payload, Request
from synth.core.errors import UserError
from synth.data.folders import photos_in
from synth.review.browsing import page_within
from synth.review.previews import file_preview

PHOTOS_PER_PAGE = 24
PHOTO_SIDE = 440
MOST_DROPPED = 500
LONGEST_CAPTION = 2000

FORMATS = {"csv": "captions.csv", "txt": ".txt files", "xmp": "XMP sidecars"}
SHOWN: dict[str, Callable[[AlbumPhoto], object]] = {
    "doubtful": lambda photo: photo.is_doubtful,
    "edited": lambda photo: photo.edit,
    "unsure": lambda photo: photo.last.unsure,
    "unreadable": lambda photo: photo.last.problem,
}


def receive(upload: transfers.Upload) -> None:
    if sum(1 for _ in photos_in([albums.dropped()])) >= MOST_DROPPED:
        raise UserError(f"{upload.file} would be more than {MOST_DROPPED} dropped photos. Clear the others first.")
    session.begin()
    uploads.save(albums.dropped(), upload.file, upload.data)


def act(request: Request) -> None:
    event, folder = request.event, albums.folder_of(request)
    match event["type"]:
        case "uploaded" | "choose-folder":
            folder = session.server_folder(event["path"]) if "path" in event else albums.dropped()
            albums.choose(request, folder)
            if any(each.is_due for each in albums.photos_of(folder)):
                _caption(folder)
        case "caption":
            _caption(folder)
        case "update":
            albums.update(folder, event.get("shown", ()))
        case "clear":
            progress.require_all_taught()
            shutil.rmtree(albums.dropped(), ignore_errors=True)
            albums.photos_of(albums.dropped(), rescan=True)
            if jobs.is_busy("names"):
                _caption(albums.dropped())  # which supersedes a pass that would find each photo missing
        case "filter":
            for name, value in {**event["filters"], "page": ""}.items():
                request.keep(name, value.strip() or None)
        case "save":
            _save(request, albums.photo_with(folder, event["photo"]))
        case "answer":
            answers.give(folder, albums.photo_with(folder, event["photo"]), event["name"], event["shows"])
            albums.update(folder, event["shown"])
        case "write":
            title, how = f"Write {FORMATS[event['format']]}", {key: event[key] for key in ("format", "overwrite")}
            orders.submit("write", title, "export", folder=folder, **how)
        case "download":
            into = request.memory["packing"] = session.root() / uploads.EXPORTS / secrets.token_hex(8)
            title = f"Pack {FORMATS[event['format']]}"
            orders.submit("pack", title, "export", folder=folder, format=event["format"], into=into)


def _caption(folder: Path) -> None:
    orders.submit("caption", "Caption photos", "caption", folder=folder)


def _save(request: Request, photo: AlbumPhoto) -> None:
    """No text gives the caption back to psnoc. `over` is the edit that the page showed when typing began."""
    event, text = request.event, " ".join(request.event["text"].split()) or None
    if len(text or "") > LONGEST_CAPTION:
        raise UserError(f"A caption can have up to {LONGEST_CAPTION:,} characters.")
    if photo.edit not in (event["over"], text) and request.memory.pop("told_of", None) != (photo.digest, photo.edit):
        request.memory["told_of"] = photo.digest, photo.edit
        raise UserError(f"Not saved, since another tab has changed it to “{photo.caption}” Save again to replace that.")
    request.memory.setdefault("before_edits", {}).setdefault(photo.digest, photo)
    with Index.opened(session.root()) as index:
        index.save_edit(event["photo"], text)
    if photo.edit and not text:
        undo = remedies.button("Undo", "captions", "save", photo=photo.digest, text=photo.edit, over=None)
        request.say("It has psnoc's caption again.", undo)


def _packed(memory: dict[str, Any]) -> str | None:
    """The address of this tab's last download. It is in every answer, since a page may drop one."""
    if "packing" in memory and (file := next(memory["packing"].glob("[!.]*"), None)):
        memory["packed"] = transfers.offer(file.name, file.read_bytes())
        shutil.rmtree(memory.pop("packing"), ignore_errors=True)
    return memory.get("packed")


def draw(request: Request) -> Payload:
    shown_jobs = progress.shown_jobs("caption", "update", "export")  # first, so that a done job's captions are there
    event, folder, said = request.event, albums.folder_of(request), answers.standing()
    arrives = event["type"] == "go" and "page" not in event["to"]
    if arrives or event["type"] in ("filter", "choose-folder"):
        request.memory["before_edits"] = {}
    photos, problem = albums.photos_or_problem(folder, rescan=arrives)
    matching = _matching(photos, folder, request)
    page, pages = page_within(request.page_number, len(matching), PHOTOS_PER_PAGE)
    request.keep("page", page if page > 1 else None)
    with_name = Counter(name for each in photos for name in each.last.names)
    return {
        "page": "captions",
        "jobs": shown_jobs,
        "outcome": progress.outcome(shown_jobs, "update", "write", "pack"),
        "packed": _packed(request.memory),
        "limits": transfers.limits(MOST_DROPPED),
        "folder": None if folder == albums.dropped() else str(folder),
        "problem": problem,
        "has_dropped": albums.dropped().is_dir(),
        "names": [(name, with_name[name]) for name in session.taught()],
        "counts": {
            "photos": len(photos),
            "matching": len(matching),
            "captioned": sum(bool(each.caption) for each in photos),
            "due": sum(each.is_due for each in photos),
            "outdated": sum(each.outdated for each in photos),
            **{name: sum(1 for _ in filter(test, photos)) for name, test in SHOWN.items()},
        },
        "paging": (page, pages),
        "rows": [
            _row(folder, each, said[each.digest])
            for each in matching[(page - 1) * PHOTOS_PER_PAGE : page * PHOTOS_PER_PAGE]
        ],
    }


def _matching(photos: list[AlbumPhoto], folder: Path, request: Request) -> list[AlbumPhoto]:
    """The doubtful first. A caption that was just edited keeps its place, so that nothing moves under the reader."""
    address, before, start = request.address, request.memory.get("before_edits", {}), len(str(folder))
    ranked = [(before.get(each.digest, each), each) for each in photos]
    if test := SHOWN.get(address.get("show", "")):
        ranked = [(was, now) for was, now in ranked if test(was)]
    if name := address.get("name"):
        ranked = [(was, now) for was, now in ranked if name in now.last.names]
    for word in _folded(address.get("words", "")).split():
        begins = re.compile(rf"(?<![a-z]){re.escape(word)}").search  # "cat" finds "cats", and not "location"
        ranked = [(was, now) for was, now in ranked if begins(_folded(f"{was.caption} {now.file[start:]}"))]
    return [now for _, now in sorted(ranked, key=lambda each: not each[0].is_doubtful)]


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _row(folder: Path, photo: AlbumPhoto, said: dict[str, bool]) -> Payload:
    return {
        "file": albums.name_in(folder, photo.file),
        "photo": photo.digest,
        "caption": photo.caption,
        "edit": photo.edit,
        "doubtful": photo.is_doubtful,
        "outdated": photo.outdated,
        "problem": photo.last.problem,
        "names": photo.last.names,
        "unsure": photo.last.unsure,
        "answers": said,
        "picture": asdict(file_preview(Path(photo.file), PHOTO_SIDE)),
    }
