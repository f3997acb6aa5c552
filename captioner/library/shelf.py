"""The row of a deleted photo would stop an imagefolder from loading. If it has the user's text, it waits here."""

import json
from collections.abc import Sequence
from pathlib import Path

from captioner.library.formats import Document, Row
from captioner.library.user_files import UserFile
from synth.core import events
from synth.core.text_files import json_lines
from synth.data.problems import counted


class Shelf:
    def __init__(self, metadata: Path) -> None:
        self._path = metadata.with_name(f".{metadata.stem}-of-deleted-photos.jsonl")  # `datasets` skips hidden files

    def restore(self, document: Document) -> None:
        """Give the document these rows too, so that they are matched with the photos like its own."""
        self._file = UserFile(self._path)
        objects = (each for each in json_lines(self._file.text, self._path) if isinstance(each, dict))
        self._rows = [{int(key) if key.isdecimal() else key: cell for key, cell in each.items()} for each in objects]
        listed = {json.dumps(row.cells) for row in document.rows}
        document.rows += [Row(cells) for cells in self._rows if json.dumps(cells) not in listed]

    def add(self, rows: Sequence[Row]) -> None:
        if new := [row for row in rows if row.cells not in self._rows]:
            self.keep_only([*map(Row, self._rows), *new])
            events.note(f"{self._path} keeps your text for {counted(len(new), 'deleted photo')}.")

    def keep_only(self, rows: Sequence[Row]) -> None:
        if (cells := [row.cells for row in rows]) != self._rows:
            self._file.replace("".join(json.dumps(each) + "\n" for each in cells))
            self._rows = cells
