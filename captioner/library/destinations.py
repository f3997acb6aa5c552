"""Where captions go: into one file, or into a .txt beside each photo."""

import json
import os
import sqlite3
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from captioner.library.descriptions import Description
from captioner.library.formats import Row, format_of
from synth.core.atomic import atomic_path, remove_leftovers, write_bytes
from synth.core.errors import UserError
from synth.core.text_files import read_text
from synth.data.folders import SUFFIXES


class Destination(Protocol):
    name: str

    def text_of(self, file: str) -> str:
        """What it holds for the photo now, or "". Raises a `UserError` if it cannot take that photo."""

    def put(self, description: Description) -> str:
        """Returns what `text_of` will give."""

    def save(self) -> None: ...


def photo_key(file: Path | str) -> bytes:
    """The same from any working folder. A link to a photo is a photo of its own."""
    return os.fsencode(Path(file).parent.resolve() / Path(file).name)


class CaptionFile:
    """Its rows wait in a temporary database, and not in memory. Those of other photos are kept."""

    def __init__(self, path: Path) -> None:
        self._path, self._format, self.name = path.resolve(), format_of(path), str(path.resolve())
        self._folder = path.parent.resolve()
        self._database, self._new = sqlite3.connect(""), list[Row]()
        self._database.execute("CREATE TABLE rows (photo BLOB, row TEXT)")
        self._database.execute("CREATE INDEX by_photo ON rows (photo)")
        self._seen: tuple[int, int] | None = None
        self._columns: dict[str, None] = {}
        remove_leftovers(self._path)
        self._read()

    def text_of(self, file: str) -> str:
        if file != file.encode(errors="replace").decode():
            raise UserError(f"The name of {file!a} is not Unicode, so {self._path.name} cannot hold it. Rename it.")
        if self._format.stays_inside and not Path(file).parent.resolve().is_relative_to(self._folder):
            raise UserError(
                f"{file} is not under {self._folder}, as {self._path.name} needs. Write that among the photos."
            )
        return str(self._row_of(photo_key(file))[1].get(self._format.caption_key) or "").strip()

    def put(self, description: Description) -> str:
        file = Path(description.file)
        if self._format.stays_inside or not file.is_absolute():
            file = Path(os.path.relpath(file.parent.resolve() / file.name, self._folder))
        self._new.append(row := self._format.row_of(replace(description, file=file.as_posix())))
        return str(row[self._format.caption_key]).strip()

    def save(self) -> None:
        if not self._new:
            return
        if self._state() != self._seen:  # it was edited meanwhile
            self._read()
        for row in self._new:
            place, old = self._row_of(photo := photo_key(self._folder / row[self._format.file_key]))
            self._columns |= dict.fromkeys(row)
            values = place, photo, json.dumps(old | row)
            self._database.execute("INSERT OR REPLACE INTO rows (rowid, photo, row) VALUES (?, ?, ?)", values)
        rows = (json.loads(row) for (row,) in self._database.execute("SELECT row FROM rows ORDER BY rowid"))
        with (
            atomic_path(self._path) as unfinished,
            unfinished.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
        ):
            self._format.write(file, list(self._columns), rows)
        self._new, self._seen = [], self._state()

    def _read(self) -> None:
        self._seen, self._columns = self._state(), {}
        self._database.execute("DELETE FROM rows")
        for row in self._format.read(self._path) if self._seen else ():
            self._columns |= dict.fromkeys(row)
            photo = photo_key(self._folder / row[self._format.file_key])
            self._database.execute("INSERT INTO rows VALUES (?, ?)", (photo, json.dumps(row)))

    def _row_of(self, photo: bytes) -> tuple[int | None, Row]:
        found = self._database.execute("SELECT rowid, row FROM rows WHERE photo = ?", (photo,)).fetchone()
        return (found[0], json.loads(found[1])) if found else (None, {})

    def _state(self) -> tuple[int, int] | None:
        return (self._path.stat().st_size, self._path.stat().st_mtime_ns) if self._path.exists() else None


class TextFiles:
    name = ".txt"

    def text_of(self, file: str) -> str:
        photo, text = Path(file), Path(file).with_suffix(".txt")
        for twin in (photo.with_suffix(suffix) for each in SUFFIXES for suffix in (each, each.upper())):
            if twin.exists() and photo.exists() and not twin.samefile(photo):
                raise UserError(f"{photo} and {twin.name} would share {text.name}. Rename one of them.")
        return read_text(text).strip() if text.exists() else ""

    def put(self, description: Description) -> str:
        write_bytes(Path(description.file).with_suffix(".txt"), f"{description.caption}\n".encode())
        return description.caption

    def save(self) -> None:
        """Each is saved as it is put."""
