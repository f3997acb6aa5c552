"""The index's schema, as numbered migrations. `PRAGMA user_version` counts those that have run."""

import csv
import io
import json
import os
import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from captioner.index.paths import RealPaths, digest_of, name_key, stamp_of
from synth.core import events
from synth.core.errors import UserError, refuse_newer_format
from synth.core.text_files import read_text

# `photo` is the digest of a file's content.
_TABLES = (
    "CREATE TABLE places (path BLOB PRIMARY KEY, stamp TEXT, photo TEXT) WITHOUT ROWID",
    # What can be computed again. `source` is a fingerprint of all that decides the value. The vectors are large and
    # stand apart, so that a run with nothing new reads few pages.
    "CREATE TABLE results (photo TEXT, kind TEXT, source TEXT, value, PRIMARY KEY (photo, kind, source)) WITHOUT ROWID",
    "CREATE TABLE vectors (photo TEXT, kind TEXT, source TEXT, value, PRIMARY KEY (photo, kind, source))",
    # Each caption and name that psnoc has put into a user's file. All other text there is the user's.
    "CREATE TABLE written (photo TEXT, kind TEXT, text TEXT, PRIMARY KEY (photo, kind, text)) WITHOUT ROWID",
    # What stood beside each path in a destination, and for which photo. `tail` is the path reversed, which makes a
    # search by its last parts a search by prefix.
    "CREATE TABLE entries (destination TEXT, tail BLOB, text TEXT, photo TEXT)",
    "CREATE UNIQUE INDEX entries_by_tail ON entries (destination, tail, text, photo)",
    "CREATE INDEX entries_by_photo ON entries (photo)",
)


def _create_tables(database: sqlite3.Connection, _: Path) -> None:
    for statement in _TABLES:
        database.execute(statement)


def _adopt_journal(database: sqlite3.Connection, folder: Path) -> None:
    """The record of written captions was kept in the cache, by path. The file's name now stands for the digest."""
    if (path := folder / "cache" / "captions.sqlite").is_file():
        try:
            with closing(sqlite3.connect(path)) as journal:
                entries = journal.execute("SELECT photo, caption, subjects FROM entries").fetchall()
        except sqlite3.DatabaseError as error:
            events.warn(f"{path} cannot be read ({error}), so the captions that it records count as yours.")
            return
        for path_bytes, caption, subjects in entries:
            phrase = subjects.partition("|")[0]  # such as "A Kvarn IPA and Mochi"
            parts = {phrase, *re.split(", | and ", phrase)}
            names = parts | {re.sub("(?i)^(an?|the) ", "", each) for each in parts}
            texts = [("caption", caption), *(("name", name) for name in names if name)]
            rows = ((name_key(os.fsdecode(path_bytes)), *each) for each in texts)
            database.executemany("INSERT OR IGNORE INTO written VALUES (?, ?, ?)", rows)


def _adopt_app_captions(database: sqlite3.Connection, folder: Path) -> None:
    """The app kept its captions in tables of its own."""
    for path in folder.glob(".uploads/**/captions.csv"):
        for row in csv.DictReader(io.StringIO(read_text(path), newline="")):
            with suppress(UserError):  # the photo has gone
                names, confidence = ([*filter(None, row[key].split("; "))] for key in ("names", "confidence"))
                value = json.dumps([row["caption"], names, [*map(float, confidence)]])
                digest = digest_of(file := RealPaths()(str(path.parent / row["file"])))
                place = os.fsencode(file), stamp_of(file), digest
                database.execute("REPLACE INTO places VALUES (?, ?, ?)", place)
                database.execute("REPLACE INTO results VALUES (?, 'last description', '', ?)", (digest, value))


def _drop_interpolated_boxes(database: sqlite3.Connection, _: Path) -> None:
    """The detector now proposes other boxes, so these and their embeddings would only take up room."""
    database.execute("DELETE FROM vectors")


def _create_edits(database: sqlite3.Connection, _: Path) -> None:
    """The captions that the user typed. One that was taken back is NULL, so that an older copy of it cannot return."""
    database.execute("CREATE TABLE edits (photo TEXT PRIMARY KEY, saved INTEGER, caption TEXT) WITHOUT ROWID")


MIGRATIONS = (_create_tables, _adopt_journal, _adopt_app_captions, _drop_interpolated_boxes, _create_edits)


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
