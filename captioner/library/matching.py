"""Works out which photo each row of a file is about, also after photos were moved or renamed."""

# ruff: noqa: PTH110, PTH118

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property, partial

from captioner.index.paths import UnreadablePhoto, loosely
from captioner.index.store import Index
from captioner.library.formats import Document, Row
from synth.core import events


class RowMatcher:
    def __init__(self, index: Index, files: Iterable[str], folder: str) -> None:
        """`files` are the photos of this run. The rows' paths count from `folder`."""
        self._index, self._folder = index, folder
        self.files = {index.real_path(file): file for file in files}

    def matched(self, document: Document) -> tuple[dict[str, list[Row]], list[Row], list[Row]]:
        """The rows of each of the run's photos, those among them that have moved, and those whose photo is gone."""
        by_path = defaultdict[str, list[Row]](list)
        for row in document.rows:
            if (cell := document.file_of(row)).strip() and "\0" not in cell:
                by_path[self._path_of(cell)].append(row)
        gone = [path for path in by_path if path not in self.files and not os.path.exists(path)]
        moves = self._moves(by_path, {path: document.file_of(by_path[path][0]) for path in gone}) if by_path else {}
        rows = defaultdict[str, list[Row]](list)
        for path, own in by_path.items():
            if (now := moves.get(path, path)) in self.files:
                rows[self.files[now]] += own
        moved = [row for path in moves for row in by_path[path]]
        return rows, moved, [row for path in gone if path not in moves for row in by_path[path]]

    def _path_of(self, cell: str) -> str:
        if (path := self._index.real_path(os.path.join(self._folder, cell))) in self.files:
            return path
        for other in self._loose_paths.get(loosely(os.path.normpath(path.replace("\\", "/"))), ()):
            if not os.path.exists(path) or (os.path.exists(other) and os.path.samefile(path, other)):  # noqa: PTH121
                return other
        return path

    def _moves(self, by_path: Mapping[str, object], gone: Mapping[str, str]) -> dict[str, str]:
        """From the path that a row has to the one at which its photo is now."""
        places = self._places
        was = {path: digest for path, digest in self._index.replaced.items() if path in by_path and digest in places}
        for path, cell in gone.items():
            if (digest := self._index.once_at(path, re.sub(r"^(\.\.?/)+", "", cell))) in places:
                was[path] = digest
        free = {digest: [p for p in places[digest] if p not in by_path or p in was] for digest in {*was.values()}}
        moves = {}
        for path, digest in was.items():
            if free[digest]:  # among copies, the one whose path ends most alike
                moves[path] = max(free[digest], key=partial(_common_ending, path))
                free[digest].remove(moves[path])
            elif path in gone:
                moves[path] = places[digest][0]
        return moves

    @cached_property
    def _places(self) -> dict[str, list[str]]:
        places = defaultdict[str, list[str]](list)
        for path, file in events.track(self.files.items(), "Looking for changed photos"):
            with suppress(UnreadablePhoto):  # captioning it will say why
                places[self._index.photo(file).digest].append(path)
        return places

    @cached_property
    def _loose_paths(self) -> dict[str, list[str]]:
        paths = defaultdict[str, list[str]](list)
        for path in self.files:
            paths[loosely(path)].append(path)
        return paths


def _common_ending(one: str, other: str) -> int:
    return len(os.path.commonprefix([one[::-1], other[::-1]]))  # noqa: RUF071
