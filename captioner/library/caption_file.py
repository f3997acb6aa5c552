"""One file for many captions. It is a view of the index, merged with what the user has made of it."""

# ruff: noqa: PTH100, PTH117

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from captioner.index.paths import UnreadablePhoto
from captioner.index.store import Index
from captioner.library.descriptions import Description
from captioner.library.formats import Cells, Document, Row, format_of
from captioner.library.matching import RowMatcher
from captioner.library.shelf import Shelf
from captioner.library.user_files import EditedMeanwhile, UserFile
from synth.core import events
from synth.core.atomic import remove_leftovers
from synth.core.errors import UserError
from synth.data.problems import counted

MOST_TRIES = 5  # of a save, while the user keeps saving too


class CaptionFile:
    def __init__(self, path: Path, index: Index, files: Sequence[str], overwrite: bool) -> None:
        self._path, self._index, self._format = path, index, format_of(path)
        self._folders = os.path.join(os.path.abspath(path.parent), ""), os.path.join(path.parent.resolve(), "")  # noqa: PTH118
        self._matcher = RowMatcher(index, files, self._folders[1])
        self.problems: dict[str, str] = {}
        self._described: dict[str, Description] = {}
        self._overwritten: set[tuple[str, str]] = set()
        self._shelf = Shelf(path)
        remove_leftovers(path.resolve())
        self._read()
        self._first = {file: self._document.caption_of(rows[0]) for file, rows in self._rows.items()}
        if overwrite:  # but not what is typed from now on
            self._overwritten = {(file, json.dumps([*rows[0].cells.values()])) for file, rows in self._rows.items()}

    def _read(self) -> None:
        file = UserFile(self._path)
        try:
            document = self._format(file.text, self._path)
        except UserError as error:
            raise UserError(f"{error} It is untouched: mend it, or choose another --out.") from None
        self._file, self._document, self._verdicts = file, document, dict[Row, bool]()
        self._saved = file.text if document.is_imagefolder and file.text else document.rendered()
        self._shelved, self._restored = list[Cells](), list[Cells]()
        if document.is_imagefolder:
            self._restore(document)
        self._rows, moved, gone = self._matcher.matched(document)
        dropped, has_moved = set[Row](), set(moved)
        for name, rows in self._rows.items():
            if len(rows) > 1:  # one row a photo, unless the user wrote several
                rows.sort(key=lambda row: (self._is_psnocs(name, row), self._is_disposable(name, row)))
                dropped.update(row for row in rows[1:] if self._is_disposable(name, row))
            for row in rows:
                if row in has_moved or (document.is_imagefolder and self._inner_path(name)):
                    row.update(document.file_cells(self._path_in_row(name)))
        if document.is_imagefolder:
            dropped.update(gone)
            self._shelved = [row.cells for row in gone if not self._is_disposable(document.file_of(row), row)]
        document.rows = [row for row in document.rows if row not in dropped]

    def holds_users_text(self, file: str) -> bool:
        """Raises a `UserError` if the file cannot take that photo."""
        if not file.isascii() and file != file.encode(errors="replace").decode():
            raise UserError(f"The name of {file!a} is not Unicode, so {self._path.name} cannot hold it. Rename it.")
        if self._format.is_imagefolder and self._inner_path(file) is None:
            where = self._folders[1]
            raise UserError(f"{file} is not under {where}, as {self._path.name} needs. Write that among the photos.")
        return file in self._rows and not self._may_replace(file, self._rows[file][0])

    def first_text(self, file: str) -> str:
        return self._first.get(file, "")

    def put(self, description: Description) -> None:
        self._described[description.file] = description
        self._index.record_written(description.caption, self._index.photo(description.file))

    def save(self) -> None:
        """Merges all that was put, so a row comes back that an editor's older copy of the file has dropped."""
        self._index.save()
        if self._file.is_unchanged() and self._merged() == self._saved:
            return
        target = self._path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_name(f".{target.name}.lock")):
            for tries_left in reversed(range(MOST_TRIES)):
                if not self._file.is_unchanged():
                    self._file.wait_until_settled()
                    self._read()
                try:
                    return self._write()
                except EditedMeanwhile:
                    if not tries_left:
                        raise

    def _write(self) -> None:
        if self._shelved:  # first, so that a kill leaves a row in both files and never in neither
            self._shelf.change(added=self._shelved)
        if (text := self._merged()) != self._saved:
            self._file.replace(text)
            self._saved = text
        self._index.replaced.clear()
        if self._shelved:
            events.note(f"{self._shelf.path} keeps your text for {counted(len(self._shelved), 'deleted photo')}.")
        if self._restored:
            self._shelf.change(removed=self._restored)
        self._shelved, self._restored = [], []

    def _merged(self) -> str:
        document = self._document
        for file, description in self._described.items():
            if file not in self._rows:
                document.rows.append(row := Row({}))
                self._rows[file], self._verdicts[row] = [row], True
            if self._may_replace(file, row := self._rows[file][0]):
                cells = document.file_cells(self._path_in_row(file)) | document.cells_for(description)
                if _has_words(row.cells.get("confidence")) and self._is_psnocs(file, row):
                    del cells["confidence"]
                row.update(cells | dict.fromkeys(document.surplus_of(row), ""))
                self._verdicts[row] = True
        return document.rendered()

    def _may_replace(self, file: str, row: Row) -> bool:
        return self._is_psnocs(file, row) or (file, json.dumps([*row.cells.values()])) in self._overwritten

    def _is_psnocs(self, file: str, row: Row) -> bool:
        """Whether its caption and names are psnoc's, or empty. A name is psnoc's if a caption of psnoc's has it."""
        if row not in self._verdicts:
            caption, names, digest = self._document.caption_of(row), self._document.names_of(row), self._digest(file)
            own = not self._document.surplus_of(row) and (not caption or self._index.wrote(caption, digest, file))
            captions = self._index.written_for(digest) if names and not caption else [caption]
            self._verdicts[row] = own and all(any(name in each for each in captions) for name in filter(None, names))
        return self._verdicts[row]

    def _is_disposable(self, file: str, row: Row) -> bool:
        notes = self._document.has_other_cells(row) or _has_words(row.cells.get("confidence"))
        return not notes and self._is_psnocs(file, row)

    def _digest(self, file: str) -> str | None:
        with suppress(UnreadablePhoto):
            return self._index.photo(file).digest
        return None

    def _path_in_row(self, file: str) -> str:
        """Relative, so that the file can move with the photos. A full path to a photo elsewhere stays one."""
        path = self._inner_path(file)
        if path is None:
            path = file if os.path.isabs(file) else os.path.relpath(self._index.real_path(file), self._folders[1])
        return path.replace(os.sep, "/")

    def _inner_path(self, file: str) -> str | None:
        for path, folder in zip((self._index.real_path(file), os.path.abspath(file)), self._folders[::-1], strict=True):
            if path.startswith(folder):
                return path[len(folder) :]
        return None

    def _restore(self, document: Document) -> None:
        listed = {*map(document.file_of, document.rows)}
        for row in map(Row, self._shelf.rows()):
            if (self._path.parent / (file := document.file_of(row))).is_file() and file not in listed:
                document.rows.append(row)
                self._restored.append(row.cells)


def _has_words(cell: object) -> bool:
    return isinstance(cell, str) and re.search(r"[^\W\d]", cell) is not None
