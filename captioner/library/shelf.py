"""The row of a deleted photo would stop an imagefolder from loading. If it has the user's text, it waits here."""

import json
from collections.abc import Iterable
from pathlib import Path

from captioner.library.formats import Cells
from captioner.library.user_files import UserFile
from synth.core.text_files import json_lines


class Shelf:
    def __init__(self, metadata: Path) -> None:
        self.path = metadata.with_name(f".{metadata.stem}-of-deleted-photos.jsonl")  # `datasets` skips hidden files

    def rows(self) -> list[Cells]:
        return self._rows_in(UserFile(self.path))

    def change(self, added: Iterable[Cells] = (), removed: Iterable[Cells] = ()) -> None:
        file, dropped = UserFile(self.path), {*map(json.dumps, removed)}
        lines = dict.fromkeys(map(json.dumps, [*self._rows_in(file), *added]))
        file.replace("".join(f"{line}\n" for line in lines if line not in dropped))

    def _rows_in(self, file: UserFile) -> list[Cells]:
        rows = (each for each in json_lines(file.text, self.path) if isinstance(each, dict))
        return [{int(key) if key.isdecimal() else key: value for key, value in row.items()} for row in rows]
