"""The process that teaches and captions for the app. It outlives each job, so that the models stay loaded."""

import os
import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NoReturn

import captioner
from captioner.index.paths import digest_of
from captioner.index.store import Index
from captioner.library.album import AlbumPhoto
from captioner.library.exporting import Format
from captioner.names.roster import forget_photo
from captioner.names.store import FOLDER, Corners, Taught
from review_app import albums, orders, session
from synth.core import events
from synth.core.atomic import write_bytes
from synth.core.errors import UserError
from synth.data.problems import counted, listed
from synth.jobs import records
from synth.jobs.recording import as_ordered
from synth.jobs.running import Order

SECONDS_A_BATCH = 5  # after which its captions show, and other work can come between
SECONDS_BETWEEN_SAVES = 2  # after each, the server reads the whole folder's captions again


class Worker:
    def __init__(self) -> None:
        self.news = threading.Event()  # of another order
        self._names_before: dict[str, Sequence[str]] = {}  # by file, from the start of an update that is not finished

    def do(self, order: Order) -> None:
        self._order, self._gave_way = order, False
        work, request = orders.parts(order.commands[0])
        with order.open_log() as log:
            os.dup2(log.fileno(), sys.stderr.fileno())
        try:
            with suppress(UserError), as_ordered(order, work):  # the record has the message
                orders.withdraw(order.id)
                getattr(self, work)(**request)
        except Exception:
            traceback.print_exc()
        self._clear_records()

    def teach(self, **lesson: Any) -> None:
        taught = captioner.teach(**lesson, workspace=session.workspace())
        known = (
            f"Captions now say “{taught.said_as}” for this {taught.kind}, known from {counted(taught.photos, 'photo')}."
        )
        events.note(" ".join([known, *taught.changes]))

    def answer(self, name: str, file: str, photo: str, shows: bool | None, box: Corners | None) -> None:
        entry = Taught.read(session.root() / FOLDER).named(name)  # or a yes would teach a forgotten name anew
        if shows is None:
            if any(each.source.photo == photo for each in entry.exemplars):
                forget_photo(session.workspace(), name, photo)
        elif digest_of(file) != photo:
            raise UserError(f"{file} has been replaced by another photo. Answer again.")
        else:
            photos, not_photos = ([file], []) if shows else ([], [file])
            captioner.teach(name, photos, not_photos=not_photos, box=box, workspace=session.workspace())

    def caption(self, folder: str) -> None:
        self._describe([each for each in albums.photos_of(Path(folder), rescan=True) if each.is_due])

    def update(self, folder: str, first: list[str]) -> None:
        photos = [each for each in albums.photos_of(Path(folder), rescan=True) if each.outdated]
        self._names_before = {each.file: each.last.names for each in photos} | self._names_before
        self._describe(sorted(photos, key=lambda each: (each.digest not in first, not each.last.unsure)))
        if not self._gave_way:
            before, self._names_before = self._names_before, {}
            events.note(_what_changed(Path(folder), before))

    def write(self, folder: str, format: Format, overwrite: bool) -> None:
        with Index.opened(session.root()) as index:
            written = albums.export(Path(folder), index).write(format, overwrite)
        said = [f"Wrote {counted(written.captioned, 'caption')}."]
        said += [f"Up to date already: {written.up_to_date:,}."] if written.up_to_date else []
        said += [f"Kept the text that was there for {written.kept:,}."] if written.kept else []
        events.note(" ".join(said))

    def pack(self, folder: str, format: Format, into: str) -> None:
        with Index.opened(session.root()) as index:
            name, data = albums.export(Path(folder), index).download(format)
        write_bytes(Path(into, name), data)
        events.note(f"Packed {name}.")

    def _describe(self, photos: Sequence[AlbumPhoto]) -> None:
        with Index.opened(session.root()) as index:
            files, next_save = [each.file for each in photos], 0.0
            with closing(albums.describer(index).described(files, (), SECONDS_A_BATCH)) as described:
                for count, each in enumerate(described, 1):
                    if each.problem:
                        events.warn(each.problem)
                    if time.monotonic() > next_save:
                        index.save()
                        next_save = time.monotonic() + SECONDS_BETWEEN_SAVES
                    if count < len(files) and self.news.is_set() and self._give_way():
                        return

    def _give_way(self) -> bool:
        """If more urgent work has come, the rest of this order waits again."""
        self.news.clear()
        order, waiting = self._order, orders.waiting()
        self._gave_way = bool(waiting) and orders.rank(waiting[0]) < orders.rank(order)
        if self._gave_way and not any(orders.supersedes(other, order) for other in waiting):
            orders.file(Order.new(session.root(), order.commands, order.follows or order.id))
        return self._gave_way

    def _clear_records(self) -> None:
        """Those with nothing more to say, or a few dozen answers would crowd out every other job."""
        order, [command] = self._order, self._order.commands
        for job in records.jobs_in(session.root()):
            if job.command.program == "worker" and job.state != "running":
                is_replaced = job.command.place == command.place and job.chain != (order.follows or order.id)
                is_quiet = job.state == "done" and all(kind == "note" for kind, _ in job.messages)
                is_spent = self._gave_way if job.id == order.id else job.name == command.arguments[0]
                if is_replaced or (is_quiet and is_spent):
                    records.remove(session.root(), job.id)


def _what_changed(folder: Path, names_before: dict[str, Sequence[str]]) -> str:
    photos, said = [each for each in albums.photos_of(folder) if each.file in names_before], []

    def say(text: str, is_meant: Callable[[bool, bool], bool], name: str) -> None:
        meant = (each for each in photos if is_meant(name in names_before[each.file], name in each.last.names))
        if files := [albums.name_in(folder, each.file) for each in meant]:
            said.append(f"{name} is {text} named in {counted(len(files), 'photo')}: {listed(files)}.")

    for name in session.taught():
        say("now", lambda before, now: now > before, name)
        say("no longer", lambda before, now: now < before, name)
    return " ".join(said) or "No photo has gained or lost a name."


def main() -> NoReturn:
    worker, from_app = Worker(), os.fdopen(os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # on Windows, a thread that waits on stdin can hold up imports

    def listen() -> NoReturn:
        for _ in from_app:
            worker.news.set()
        os._exit(0)  # the pipe closes however the app ends

    threading.Thread(target=listen, daemon=True).start()
    while True:
        worker.news.clear()
        if waiting := orders.waiting():
            worker.do(waiting[0])
        else:
            worker.news.wait()


if __name__ == "__main__":
    main()
