"""One file for many captions. It is a view of the index, merged with what the user has made of it."""

# ruff: noqa: PTH100, PTH117, PTH118

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from captioner.index.store import Entry, Index
from captioner.library.descriptions import Description
from captioner.library.entries import Entries
from captioner.library.formats import Row, format_of
from captioner.library.matching import RowMatcher
from captioner.library.shelf import Shelf
from captioner.library.user_files import EditedMeanwhile, UserFile
from synth.core.atomic import remove_leftovers
from synth.core.errors import Remedy, UserError

MOST_TRIES = 5  # of a save, while the user keeps saving too
_CONFIDENCES = re.compile(r"(?:[\[\]\s;,]|0[.,]\d+(?!\d)|1(?:[.,]0)?(?!\d))*")  # as a spreadsheet may spell ours
_DOUBTFUL = ("", "yes", "true")


class CaptionFile:
    def __init__(self, path: Path, index: Index, files: Sequence[str], overwrite: bool) -> None:
        self._path, self._index, self._format = path, index, format_of(path)
        self._folder = os.path.join(path.parent.resolve(), "")
        self._folder_as_given = os.path.join(os.path.abspath(path.parent), "")
        self._entries = Entries(index, path.name)
        self._matcher = RowMatcher(index, self._entries, files, self._folder)
        self._shelf = Shelf(path) if self._format.is_imagefolder else None
        self.problems: dict[str, str] = {}
        self._described: dict[str, Description] = {}
        remove_leftovers(path.resolve())
        self._read()
        first_rows = {file: rows[0] for file, rows in self._match.rows.items()}
        self._first = {file: self._document.caption_of(row) for file, row in first_rows.items()}
        # Only the text that is there now is overwritten, and not what is typed during the run.
        self._overwritten = {file: self._text_in(row) for file, row in first_rows.items() if overwrite}

    def _read(self) -> None:
        file = UserFile(self._path)
        try:
            document = self._format(file.text, self._path)
        except UserError as error:
            remedy = Remedy("Mend it, or choose another --out.", "mend-table")
            raise UserError(f"{error} It is untouched.", remedy) from None
        self._file, self._document, self._verdicts = file, document, dict[Row, bool]()
        self._saved = file.text if self._shelf and file.text else document.rendered()
        if self._shelf:
            self._shelf.restore(document)
        self._match = match = self._matcher.matched(document)
        dropped = set(match.gone if self._shelf else ())
        for name, rows in match.rows.items():
            if len(rows) > 1:  # one row a photo, unless the user wrote several
                rows.sort(key=lambda row: (self._is_psnocs(name, row), self._is_disposable(name, row)))
                dropped.update(row for row in rows[1:] if self._is_disposable(name, row))
            for row in rows:
                if row in match.moved or (self._shelf and self._inner_path(name)):
                    document.move(row, self._path_in_row(name))
        self._shelved = [row for row in match.gone if self._shelf and not self._is_disposable(None, row)]
        document.rows = [row for row in document.rows if row not in dropped]

    def wants(self, file: str) -> bool:
        if not file.isascii() and file != file.encode(errors="replace").decode():
            raise UserError(f"The name of {file!a} is not Unicode, so {self._path.name} cannot hold it. Rename it.")
        if self._shelf and self._inner_path(file) is None:
            raise UserError(f"{file} is not under {self._folder}, as {self._path.name} needs. Put it among the photos.")
        return not self.holds_users_text(file)

    def holds_users_text(self, file: str) -> bool:
        return file in self._match.rows and not self._may_replace(file, self._match.rows[file][0])

    def put(self, description: Description) -> bool:
        self._described[description.file] = description
        return description.caption != self._first.get(description.file, "")

    def save(self) -> None:
        """Merges all that was put, so a row comes back that an editor's older copy of the file has dropped."""
        target = self._path.resolve()
        for tries_left in reversed(range(MOST_TRIES)):
            try:
                if self._file.is_unchanged() and self._merged() == self._saved:
                    return self._write(self._saved)  # needs no lock, so a read-only folder that is up to date is fine
                target.parent.mkdir(parents=True, exist_ok=True)
                with FileLock(target.with_name(f".{target.name}.lock")):
                    if not self._file.is_unchanged():
                        self._file.wait_until_settled()
                        self._read()
                    return self._write(self._merged())
            except EditedMeanwhile:
                if not tries_left:
                    raise

    def _write(self, text: str) -> None:
        """Each step leaves a state from which the next run can go on."""
        index, rows = self._index, self._match.rows
        digests = {file: digest for file in rows if (digest := index.digest(file))}
        entries = {index.real_path(f): Entry(self._document.caption_of(rows[f][0]), d) for f, d in digests.items()}
        self._entries.expect(entries)
        if text != self._saved:
            if self._shelf:
                self._shelf.add(self._shelved)
            self._file.replace(text)
            self._saved = text
            if self._shelf:
                self._shelf.keep_only(self._shelved)
        self._entries.confirm(entries, self._match.moved.values())

    def _merged(self) -> str:
        document, rows = self._document, self._match.rows
        for file, description in self._described.items():
            if file not in rows:
                document.rows.append(row := Row({}))
                rows[file] = [row]
            if self._may_replace(file, row := rows[file][0]):
                document.move(row, self._path_in_row(file))
                row.update(document.cells_for(description) | dict.fromkeys(document.surplus_of(row), ""))
                self._verdicts[row] = True
        return document.rendered()

    def _may_replace(self, file: str, row: Row) -> bool:
        return self._is_psnocs(file, row) or self._overwritten.get(file) == self._text_in(row)

    def _text_in(self, row: Row) -> str:
        return json.dumps([cell for key, cell in row.cells.items() if key != self._document.file_key])

    def _is_psnocs(self, file: str | None, row: Row) -> bool:
        """Whether each of its cells that psnoc writes is empty, or has what psnoc wrote."""
        if row not in self._verdicts:
            document = self._document
            photos = self._match.about.get(row), file and self._index.digest(file)
            self._verdicts[row] = (
                not document.surplus_of(row)
                and _CONFIDENCES.fullmatch(str(row.cells.get("confidence") or "")) is not None
                and str(row.cells.get("doubtful") or "").strip().lower() in _DOUBTFUL
                and self._index.wrote(document.caption_of(row), document.names_of(row), photos, document.file_of(row))
            )
        return self._verdicts[row]

    def _is_disposable(self, file: str | None, row: Row) -> bool:
        return not self._document.has_other_cells(row) and self._is_psnocs(file, row)

    def _path_in_row(self, file: str) -> str:
        """Relative, so that the file can move with the photos. A full path to a photo elsewhere stays one."""
        path = self._inner_path(file)
        if path is None:
            path = file if os.path.isabs(file) else os.path.relpath(self._index.real_path(file), self._folder)
        return path.replace(os.sep, "/")

    def _inner_path(self, file: str) -> str | None:
        if (path := self._index.real_path(file)).startswith(self._folder):
            return path.removeprefix(self._folder)
        path = os.path.abspath(file)  # through a link that leads out of the folder
        return path.removeprefix(self._folder_as_given) if path.startswith(self._folder_as_given) else None
