"""Brings destinations up to date: it writes what is new or stale, and leaves the user's own text alone."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from captioner.index.store import Index
from captioner.library.descriptions import Description
from synth.core import events
from synth.core.disk import DiskError
from synth.core.errors import UserError

# A save follows each batch of new captions, unless saving would then take more than this share of the time.
MOST_TIME_SAVING = 0.05


class Destination(Protocol):
    problems: dict[str, str]  # by photo, of those whose caption could not be saved

    def wants(self, file: str) -> bool:
        """Whether it has a use for the photo's description. Raises a `UserError` if it cannot take one."""

    def holds_users_text(self, file: str) -> bool:
        """Of a photo that `wants` was asked about."""

    def put(self, description: Description) -> bool:
        """Whether that differs from what it held when the run began."""

    def save(self) -> None: ...


@dataclass
class Written:
    """Counts of photos."""

    captioned: int = 0
    up_to_date: int = 0
    kept: int = 0  # their text is the user's
    problems: list[str] = field(default_factory=list)
    unsure: int = 0  # they may show a taught subject, which their captions do not name
    doubtful: int = 0  # their captions may be false


def write_captions(
    describe: Callable[[Sequence[str]], Iterable[Description]],
    index: Index,
    destinations: Sequence[Destination],
    files: Sequence[str],
) -> Written:
    """A photo counts as captioned if any destination got a new text, and otherwise as kept if any has the user's."""
    problems, told = dict[str, str](), set[str]()

    def warn_once(text: str) -> None:
        if text not in told:  # a folder's problem holds for each of its photos
            told.add(text)
            events.warn(text)

    def note_problem(file: str, problem: str) -> None:
        problems[file] = problem
        warn_once(problem)

    due = {destination: set[str]() for destination in destinations}
    for file in index.in_bulk(files):
        for destination in destinations:
            try:
                if destination.wants(file):
                    due[destination].add(file)
            except DiskError:
                raise
            except (UserError, OSError) as error:
                note_problem(file, str(error))

    changed, unsure, doubtful = {destination: set[str]() for destination in destinations}, 0, set[str]()
    next_save, wanted = 0.0, set[str]().union(*due.values())
    try:
        for each in describe([file for file in files if file in wanted]):
            if each.problem:
                note_problem(each.file, each.problem)
                continue
            index.record_written(each.caption, each.names, index.photo(each.file))
            for destination in destinations:
                if each.file in due[destination] and (destination.put(each) or each.is_new):
                    changed[destination].add(each.file)
            unsure += bool(each.unsure)
            if each.doubtful:
                doubtful.add(each.file)
            if each.is_new and (start := time.monotonic()) >= next_save:
                for failure in filter(None, map(_failure_to_save, destinations)):
                    warn_once(f"{failure} Captioning goes on, and saving will be tried again.")
                next_save = start + (time.monotonic() - start) / MOST_TIME_SAVING
    finally:
        failures = [*filter(None, map(_failure_to_save, destinations))]
    if failures:
        raise UserError(f"{failures[0]} The new captions are kept, and the same command will add them at once.")

    for destination in destinations:
        for file, problem in destination.problems.items():
            note_problem(file, problem)
    done = {file for file in files if file not in problems}
    users = {destination: {*filter(destination.holds_users_text, done)} for destination in destinations}
    captioned = done & set[str]().union(*(changed[each] - users[each] for each in destinations))
    kept = set[str]().union(*users.values()) - captioned
    doubtful -= set.intersection(*users.values())
    up_to_date = len(done) - len(kept) - len(captioned)
    return Written(len(captioned), up_to_date, len(kept), [*problems.values()], unsure, len(doubtful))


def _failure_to_save(destination: Destination) -> str | None:
    try:
        destination.save()
    except DiskError:
        raise
    except (UserError, OSError) as error:
        return str(error).rstrip(".") + "."
    return None
