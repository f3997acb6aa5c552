"""Brings a destination up to date: it captions what is new or stale, and leaves the user's own text alone."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from captioner.library.describing import Describer
from captioner.library.destinations import CaptionFile, Destination, TextFiles
from captioner.library.journal import Entry, Journal, state_of
from synth.core import events
from synth.core.errors import UserError
from synth.data.folders import photos_in

SECONDS_BETWEEN_SAVES = 30


@dataclass
class Written:
    """Counts of photos."""

    captioned: int = 0
    up_to_date: int = 0
    kept: int = 0  # their text was not psnoc's, as far as it knows
    problems: list[str] = field(default_factory=list)


def write_captions(
    describer: Describer,
    places: Sequence[str],
    out: Path | None,
    must: Sequence[str],
    journal_file: Path | None,
    overwrite: bool,
) -> Written:
    destination: Destination = CaptionFile(out) if out else TextFiles()
    journal, (model, names) = Journal(journal_file, destination.name), describer.fingerprints(must)

    def is_users_own(file: str, entry: Entry | None) -> bool:
        return destination.text_of(file) not in ("", entry and entry.written) and not overwrite

    def due(tally: Written) -> Iterator[str]:
        for file in photos_in(places, lambda error: tally.problems.append(f"{error}. That folder is left out.")):
            entry = journal.entry(file)
            try:
                if is_users_own(file, entry):
                    tally.kept += 1
                elif (
                    entry and entry[:3] == (state_of(file), model, names) and destination.text_of(file) == entry.written
                ):
                    tally.up_to_date += 1
                else:
                    yield file
            except UserError as error:
                tally.problems.append(str(error))

    def earlier(file: str, subjects: str) -> str | None:
        """After a correction, most photos show the same subjects as before."""
        entry = journal.entry(file)
        same = entry and (entry.state, entry.model, entry.subjects) == (state_of(file), model, subjects)
        return entry.caption if entry and same else None

    def save() -> None:
        journal.save()  # first, or after a kill between the two, new captions would pass for the user's own
        destination.save()

    result = Written()
    count = sum(1 for _ in due(result))
    if not count and result == Written():
        raise UserError(f"{', '.join(places)} holds no photos. Name a folder with JPEG, PNG or WebP files.")
    for problem in result.problems:
        events.warn(problem)
    saved = time.monotonic()
    try:
        for each, subjects in describer.described(due(Written()), count, must, earlier):
            if each.problem:
                result.problems.append(each.problem)
                events.warn(each.problem)
            elif is_users_own(each.file, journal.entry(each.file)):  # typed while the batch ran
                result.kept += 1
            else:
                written = destination.put(each)
                journal.note(each.file, Entry(state_of(each.file), model, names, subjects, each.caption, written))
                result.captioned += 1
            if time.monotonic() - saved > SECONDS_BETWEEN_SAVES:
                save()
                saved = time.monotonic()
    finally:
        save()
    return result
