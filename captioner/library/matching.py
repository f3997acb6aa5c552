"""Works out which photo each row of a file is about, also after photos were moved or renamed."""

# ruff: noqa: PTH110, PTH118

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from captioner.index.paths import loosely
from captioner.index.store import Index
from captioner.library.entries import Entries, moves
from captioner.library.formats import Document, Row


class Match(NamedTuple):
    rows: dict[str, list[Row]]  # of the run's photos, by file
    about: dict[Row, str | None]  # the digest of the photo that a row was written for
    moved: dict[Row, str]  # with the path that it had
    gone: list[Row]  # their photos are nowhere


class RowMatcher:
    def __init__(self, index: Index, entries: Entries, files: Iterable[str], folder: str) -> None:
        """`files` are the photos of this run. The rows' paths count from `folder`."""
        self._index, self._entries, self._folder = index, entries, folder
        self._files = {index.real_path(file): file for file in files}

    def matched(self, document: Document) -> Match:
        by_path = defaultdict[str, list[Row]](list)
        for row in document.rows:
            if (cell := document.file_of(row)).strip() and not re.search("[\0\ud800-\udfff]", cell):
                by_path[self._path_of(cell)].append(row)
        photos, about = self._index.digests(self._files) if by_path else {}, {}
        for path, (row, *_) in self._index.in_bulk(by_path.items()):
            if path in self._files or not os.path.exists(path):
                last_parts = re.sub(r"^(\.\.?/)+", "", document.file_of(row))
                about[path] = self._entries.about(path, last_parts, document.caption_of(row), photos.get(path))
        match, targets = Match(defaultdict(list), {}, {}, []), moves(about, photos, by_path)
        for path, digest in about.items():
            match.about.update(dict.fromkeys(by_path[path], digest))
            if path in targets:
                match.moved.update(dict.fromkeys(by_path[path], path))
            file = self._files.get(targets.get(path, path))
            (match.rows[file] if file else match.gone).extend(by_path[path])
        return match

    def _path_of(self, cell: str) -> str:
        if (path := self._index.real_path(os.path.join(self._folder, cell))) in self._files:
            return path
        for other in self._loose_paths.get(loosely(os.path.normpath(path.replace("\\", "/"))), ()):
            if not os.path.exists(path) or (os.path.exists(other) and os.path.samefile(path, other)):  # noqa: PTH121
                return other
        return path

    @cached_property
    def _loose_paths(self) -> dict[str, list[str]]:
        paths = defaultdict[str, list[str]](list)
        for path in self._files:
            paths[loosely(path)].append(path)
        return paths
