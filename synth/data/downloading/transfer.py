"""One file over HTTP, resumed where it stopped and checked before it takes its name."""

import hashlib
import re
import time
from contextlib import nullcontext
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from synth.core import events
from synth.core.atomic import put_in_place
from synth.core.disk import MEGABYTE, require_room, writing
from synth.core.errors import UserError
from synth.data.photos import read_photo

ATTEMPTS = 4
PAUSE_SECONDS = 1.0
TIMEOUT_SECONDS = 60


class NotOnServer(UserError):
    """The server says that it has no such file."""


def fetch(url: str, path: Path, *, most_bytes: int, show_progress: bool = False, md5: str | None = None) -> None:
    """Download to `path`, which appears only when it is whole. An attempt that gained bytes is not counted."""
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}.part")
    failures = furthest = 0
    while True:
        try:
            with writing(path):
                _continue(url, unfinished, most_bytes, show_progress)
                _check(unfinished, path.suffix, md5)
                put_in_place(unfinished, path)
            return
        except (OSError, HTTPException) as error:
            if isinstance(error, HTTPError) and error.code in (403, 404, 410):
                raise NotOnServer(f"{url} is not available (HTTP {error.code}). Try later, or use --mirror.") from None
            failures = 1 if _size(unfinished) > furthest else failures + 1
            furthest = max(furthest, _size(unfinished))
            if failures >= ATTEMPTS:
                raise UserError(f"{url} could not be downloaded: {error}. The same command carries on.") from None
            time.sleep(PAUSE_SECONDS * failures)


def _check(unfinished: Path, suffix: str, md5: str | None) -> None:
    """A proxy's or a hotel's web page comes with status 200 too."""
    with unfinished.open("rb") as file:
        start, fault = file.read(200), None
        file.seek(0)
        if start.lstrip().lower().startswith((b"<!doctype", b"<html", b"<?xml", b"<head", b"<body")):
            fault = "the server sent a web page in its place"
        elif md5 and hashlib.file_digest(file, "md5").hexdigest() != md5:
            fault = f"its MD5 is not {md5}"
    if suffix == ".jpg" and not fault:
        try:
            read_photo(unfinished)
        except UserError:
            fault = "it is not a whole photo"
    if fault:
        unfinished.unlink()
        raise HTTPException(fault)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _continue(url: str, unfinished: Path, most_bytes: int, show_progress: bool) -> None:
    have = _size(unfinished)
    # Asking for the last byte again keeps the range valid when all bytes had arrived just before an interruption.
    headers = {"Range": f"bytes={have - 1}-"} if have else {}
    try:
        response = urlopen(Request(url, headers=headers), timeout=TIMEOUT_SECONDS)
    except HTTPError as error:
        if error.code == 416:  # the server's file is shorter than our part of it
            unfinished.unlink(missing_ok=True)
        raise
    with response:
        if span := re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", "")):
            start, total = int(span[1]), int(span[2])
        elif (length := response.headers.get("Content-Length", "")).isdigit():
            start, total = 0, int(length)
        else:
            raise UserError(f"The server states no size for {url}, so it cannot be checked. Use another --mirror.")
        if total > most_bytes or start > have:
            raise UserError(f"{url} is not the expected file: it has {total:,} bytes. Use another --mirror.")
        require_room(unfinished.parent, total - start, url)

        title = f"{url.rpartition('/')[2]}, MB"
        bar = events.progress(title, total // MEGABYTE, start // MEGABYTE) if show_progress else nullcontext()
        with bar as advance, unfinished.open("ab") as file:
            file.truncate(start)
            while block := response.read(min(MEGABYTE, total - start)):
                start += file.write(block)
                if advance:
                    advance(len(block) // MEGABYTE)
        if start != total:
            raise HTTPException(f"the connection closed after {start:,} of {total:,} bytes")
