"""What psnoc wrote where, and from what. It tells stale captions from fresh, and both from the user's own text."""

import os
import sqlite3
from pathlib import Path
from typing import NamedTuple

from captioner.library.destinations import photo_key
from synth.core.errors import UserError, refuse_newer_format

FORMAT = 1
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS entries (
    destination BLOB, photo BLOB, state TEXT, model TEXT, names TEXT, subjects TEXT, caption TEXT, written TEXT,
    PRIMARY KEY (destination, photo)
) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
"""


class Entry(NamedTuple):
    state: str  # of the photo's file
    model: str
    names: str
    subjects: str
    caption: str
    written: str  # the caption as the destination holds it


class Journal:
    def __init__(self, path: Path | None, destination: str) -> None:
        """Without a path it lasts for one run."""
        if path:
            path.parent.mkdir(exist_ok=True)
        self._database, self._destination = sqlite3.connect(path or "", timeout=600), os.fsencode(destination)
        self._new: list[tuple[object, ...]] = []
        try:
            refuse_newer_format(path, self._database.execute("PRAGMA user_version").fetchone()[0], FORMAT)
            self._database.executescript(_SCHEMA)
        except sqlite3.DatabaseError as error:
            raise UserError(f"{path} cannot be used: {error}. Delete it; no caption will be lost.") from None

    def entry(self, file: str) -> Entry | None:
        query = "SELECT * FROM entries WHERE destination = ? AND photo = ?"
        rows = self._database.execute(query, (self._destination, photo_key(file))).fetchall()
        return Entry(*rows[0][2:]) if rows else None

    def note(self, file: str, entry: Entry) -> None:
        self._new.append((self._destination, photo_key(file), *entry))

    def save(self) -> None:
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)", self._new)
        self._new = []


def state_of(file: str) -> str:
    try:
        status = Path(file).stat()
    except OSError:
        return ""  # reading it will say why
    return f"{status.st_size}-{status.st_mtime_ns}"
