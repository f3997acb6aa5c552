"""Brings a destination up to date: it writes what is new or stale, and leaves the user's own text alone."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from captioner.index.store import Index
from captioner.library.describing import Describer
from captioner.library.descriptions import Description
from synth.core import events
from synth.core.disk import DiskError
from synth.core.errors import UserError

# A save follows each batch of new captions, unless saving would then take more than this share of the time.
MOST_TIME_SAVING = 0.05


class Destination(Protocol):
    problems: dict[str, str]  # by photo, of those whose caption could not be saved

    def holds_users_text(self, file: str) -> bool: ...

    def first_text(self, file: str) -> str:
        """What it held for the photo when the run began."""

    def put(self, description: Description) -> None: ...

    def save(self) -> None: ...


@dataclass
class Written:
    """Counts of photos."""

    captioned: int = 0
    up_to_date: int = 0
    kept: int = 0  # their text is the user's
    problems: list[str] = field(default_factory=list)
    unsure: int = 0  # they may show a taught subject, which their captions do not name


def write_captions(
    describer: Describer, index: Index, destination: Destination, files: Sequence[str], must: Sequence[str]
) -> Written:
    problems, told = dict[str, str](), set[str]()

    def note_problem(file: str, problem: str) -> None:
        problems[file] = problem
        if problem not in told:  # that of a folder holds for each of its photos
            told.add(problem)
            events.warn(problem)

    due = []
    for file in index.in_bulk(files):
        try:
            if not destination.holds_users_text(file):
                due.append(file)
        except DiskError:
            raise
        except (UserError, OSError) as error:
            note_problem(file, str(error))

    changed, unsure, next_save = set[str](), 0, 0.0
    try:
        for each in describer.described(due, must):
            if each.problem:
                note_problem(each.file, each.problem)
                continue
            index.record_written(each.caption, each.names, index.photo(each.file))
            destination.put(each)
            unsure += bool(each.unsure)
            if each.is_new or each.caption != destination.first_text(each.file):
                changed.add(each.file)
            if each.is_new and (start := time.monotonic()) >= next_save:
                if (failure := _failure_to_save(destination)) and failure not in told:
                    told.add(failure)
                    events.warn(f"{failure} Captioning goes on, and saving will be tried again.")
                next_save = start + (time.monotonic() - start) / MOST_TIME_SAVING
    finally:
        failure = _failure_to_save(destination)
    if failure:
        raise UserError(f"{failure} The new captions are kept, and the same command will add them at once.")

    for file, problem in destination.problems.items():
        note_problem(file, problem)
    done = [file for file in files if file not in problems]
    kept = {*filter(destination.holds_users_text, done)}
    captioned = len(changed - kept - problems.keys())
    return Written(captioned, len(done) - len(kept) - captioned, len(kept), [*problems.values()], unsure)


def _failure_to_save(destination: Destination) -> str | None:
    try:
        destination.save()
    except DiskError:
        raise
    except (UserError, OSError) as error:
        return str(error).rstrip(".") + "."
    return None
