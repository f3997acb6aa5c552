"""The index's schema, as numbered migrations. `PRAGMA user_version` counts those that have run."""

import csv
import io
import json
import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from captioner.index.paths import RealPaths, digest_of, stamp_of, tail_of
from synth.core import events
from synth.core.errors import UserError, refuse_newer_format
from synth.core.text_files import read_text

# `photo` is the digest of a file's content.
_TABLES = (
    # A path stays after its file has gone, so that a row which names it can follow the photo. `tail` is the path
    # reversed, which makes a search by its last parts a search by prefix.
    "CREATE TABLE places (path BLOB PRIMARY KEY, tail BLOB, stamp TEXT, photo TEXT) WITHOUT ROWID",
    "CREATE INDEX places_by_tail ON places (tail)",
    "CREATE INDEX places_by_photo ON places (photo)",
    # Results that can be computed again. `source` is a fingerprint of all that decides the value.
    "CREATE TABLE results (photo TEXT, kind TEXT, source TEXT, value BLOB, PRIMARY KEY (photo, kind, source))",
    # Each caption that psnoc has put into a user's file. All other text there is the user's.
    "CREATE TABLE written (photo TEXT, caption TEXT, file_name BLOB, PRIMARY KEY (photo, caption, file_name))",
    "CREATE INDEX written_by_name ON written (file_name, caption)",
)


def _create_tables(database: sqlite3.Connection, _: Path) -> None:
    for statement in _TABLES:
        database.execute(statement)


def _adopt_journal(database: sqlite3.Connection, folder: Path) -> None:
    """The record of written captions was kept in the cache, by each photo's path."""
    if (path := folder / "cache" / "captions.sqlite").is_file():
        try:
            with closing(sqlite3.connect(path)) as journal:
                entries = journal.execute("SELECT photo, caption FROM entries").fetchall()
        except sqlite3.DatabaseError as error:
            events.warn(f"{path} cannot be read ({error}), so the captions that it records count as yours.")
            return
        rows = ((caption, os.path.basename(photo)) for photo, caption in entries)  # noqa: PTH119
        database.executemany("INSERT OR IGNORE INTO written VALUES ('', ?, ?)", rows)


def _adopt_app_captions(database: sqlite3.Connection, folder: Path) -> None:
    """The app kept its captions in tables of its own."""
    for path in folder.glob(".uploads/**/captions.csv"):
        for row in csv.DictReader(io.StringIO(read_text(path), newline="")):
            with suppress(UserError):  # the photo has gone
                names, confidence = ([*filter(None, row[key].split("; "))] for key in ("names", "confidence"))
                value = json.dumps([row["caption"], names, [*map(float, confidence)]])
                digest = digest_of(file := RealPaths()(str(path.parent / row["file"])))
                place = os.fsencode(file), tail_of(file), stamp_of(file), digest
                database.execute("REPLACE INTO places VALUES (?, ?, ?, ?)", place)
                database.execute("REPLACE INTO results VALUES (?, 'last description', '', ?)", (digest, value))


MIGRATIONS = (_create_tables, _adopt_journal, _adopt_app_captions)


def migrate(database: sqlite3.Connection, path: Path) -> None:
    def version() -> int:
        return int(database.execute("PRAGMA user_version").fetchone()[0])

    refuse_newer_format(path, version(), len(MIGRATIONS))
    if version() < len(MIGRATIONS):
        with database:
            database.execute("BEGIN IMMEDIATE")  # another process may be migrating too
            for migration in MIGRATIONS[version() :]:
                migration(database, path.parent)
            database.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
