"""Captions for the dropped photos or for a folder, and corrections to them."""

import csv
import io
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from synth.core.errors import UserError
from synth.data.folders import photos_in
from synth.jobs.records import Command
from synth.workbench import uploads
from synth.workbench.bench import Bench, modified
from synth.workbench.teaching import Teaching, teach_command

MOST_DROPPED = 500
MOST_IN_A_FOLDER = 20_000


@dataclass(frozen=True)
class Captioned:
    path: Path
    file: str  # within the folder
    caption: str | None
    names: list[str]


class Trial:
    """The captions are one CSV, which `captioner caption` keeps up to date. A user's folder is never written to."""

    def __init__(self, bench: Bench, folder: Path | None = None) -> None:
        self._bench, self._teaching, dropped = bench, Teaching(bench), Path(uploads.FOLDER, "try")
        # Given by a relative path, a photo stands in the CSV under its name alone.
        self._given, self._folder = folder or dropped, bench.root / (folder or dropped)
        kept_in = Path(uploads.FOLDER, "folders", uploads.digest(os.fsencode(folder))) if folder else dropped
        self._out = bench.root / kept_in / "captions.csv"

    @cached_property
    def photos(self) -> list[Path]:
        found = list(islice(photos_in([self._folder]), MOST_IN_A_FOLDER + 1)) if self._folder.is_dir() else []
        if len(found) > MOST_IN_A_FOLDER:
            raise UserError(
                f"That folder has over {MOST_IN_A_FOLDER:,} photos. Choose a smaller one, or run `captioner caption`."
            )
        return [*map(Path, found)]

    @property
    def is_stale(self) -> bool:
        return 0 < modified(self._out) < self._teaching.changed_at

    def as_csv(self) -> str:
        return self._out.read_bytes().decode() if self._out.is_file() else ""

    def captioned(self) -> list[Captioned]:
        rows = {self._out.parent / row["file"]: row for row in csv.DictReader(io.StringIO(self.as_csv(), newline=""))}
        taught, found = [each.name for each in self._teaching.names()], []
        for path in self.photos:
            row = {key: _as_text(cell) for key, cell in rows.get(path, {}).items()}
            names = [name for name in taught if f"; {name}; " in f"; {row.get('names')}; "]
            found.append(Captioned(path, str(path.relative_to(self._folder)), row.get("caption"), names))
        return found

    def drop(self, file: str, data: bytes) -> None:
        if len(list(self._folder.glob("*"))) - self._out.exists() >= MOST_DROPPED:
            raise UserError(f"{file} would be more than {MOST_DROPPED} photos, the limit here. Clear these first.")
        uploads.save(self._folder, file, data)

    def clear(self) -> None:
        """Only ever the app's own copies and captions."""
        self._bench.require_free("names")
        shutil.rmtree(self._out.parent, ignore_errors=True)

    def caption(self, *first: Command) -> None:
        if not self.photos:
            raise UserError("There are no photos to caption.")
        arguments = "caption", f"--out={self._out}", "--overwrite", *self._bench.flags(), "--", str(self._given)
        self._bench.start("names", *first, Command(program="captioner", arguments=arguments, title="Caption photos"))

    def correct(self, corrections: Sequence[Mapping[str, object]]) -> None:
        """Each has a `file`, a `name`, and whether the photo `shows` it. Teaches them, and captions again."""
        paths, flags = {each.file: each.path for each in self.captioned()}, dict[str, list[str]]()
        for each in corrections:
            if (path := paths.get(str(each["file"]))) is None:
                raise UserError(f"{each['file']} is no longer among the photos.")
            # A copy on the Teach page lets its crop be fixed there.
            flag = f"--photos={self._teaching.keep(path)}" if each["shows"] else f"--not={path}"
            flags.setdefault(str(each["name"]), []).append(flag)
        self.caption(*(teach_command(self._bench, f"Correct {name}", name, *own) for name, own in flags.items()))


def _as_text(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it."""
    return cell[1:] if cell.startswith("'") and cell.lstrip("'").startswith(("=", "+", "-", "@")) else cell
