"""Numbered steps that bring the catalog's two files to today's format. They run when a file is opened."""

import json
import sqlite3
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from synth.data.assignments import Assignment

if TYPE_CHECKING:
    from synth.data.sources import Sources

Steps = Mapping[int, Callable[[sqlite3.Connection, Any], None]]  # by the format that each gives


def migrate(connection: sqlite3.Connection, steps: Steps, context: object) -> None:
    for number, step in steps.items():
        if _format(connection) < number:
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                if _format(connection) < number:  # another process may have come first
                    step(connection, context)
                    connection.execute(f"PRAGMA user_version = {number}")


def assignments_in_catalog(path: Path) -> list[Assignment]:
    """Empty if the catalog is gone or damaged."""
    query = """SELECT path, NULL, id, CASE WHEN part IN ('val', 'test') THEN part ELSE 'train' END,
               (SELECT json_extract(value, '$.choices."data.seed"') FROM facts WHERE name = 'stamp') FROM photos"""
    if not path.is_file():
        return []
    try:
        with closing(sqlite3.connect(path, timeout=60)) as catalog:
            return [Assignment(*row) for row in catalog.execute(query)]
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            raise
        return []


def _format(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _record_assignments(additions: sqlite3.Connection, catalog: Path) -> None:
    additions.execute("CREATE TABLE assignments (path TEXT PRIMARY KEY, size INT, id UNIQUE, split TEXT, seed INT)")
    additions.executemany("INSERT OR REPLACE INTO assignments VALUES (?, ?, ?, ?, ?)", assignments_in_catalog(catalog))


def _make_room_for_a_library(additions: sqlite3.Connection, _: Path) -> None:
    for table in (
        """library (id PRIMARY KEY, part TEXT, path TEXT, width INT, height INT, license TEXT, license_url TEXT,
           url TEXT, folder TEXT, source TEXT, texts TEXT, generated TEXT)""",
        "library_shows (photo, object TEXT, PRIMARY KEY (photo, object))",
        "file_names (photo PRIMARY KEY, source TEXT)",
        "dropped (photo, object TEXT, x REAL, y REAL, width REAL, height REAL)",
        "compared (object TEXT PRIMARY KEY, basis TEXT)",
    ):
        additions.execute(f"CREATE TABLE IF NOT EXISTS {table}")


def _complete_facts(catalog: sqlite3.Connection, sources: "Sources") -> None:
    """Describe the same data as today's readers see it, so that the catalog does not count as out of date."""
    from synth.data.readers.table import COCO, files_in, split_lists_in
    from synth.data.sources import file_stamp

    catalog.executemany("INSERT OR IGNORE INTO facts VALUES (?, '[]')", [("broader",), ("benchmark",)])
    stamp = json.loads(catalog.execute("SELECT value FROM facts WHERE name = 'stamp'").fetchone()[0])
    assert sources.coco  # a catalog of format 1 always has data
    formats, words, root = stamp.setdefault("formats", [COCO]), sources.split_words, sources.coco
    # Names that are plural already were given a further plural, such as "headphoneses".
    key = "the novel objects' words in lexicon.toml"
    stamp["choices"][key] = [word for word in stamp["choices"][key] if word in words or word[:-2] not in words]
    # Files in a server's bin are no longer read, and more lists of splits are.
    read = set(files_in(root, formats))
    files = {name: each for name, each in stamp["files"].items() if root / name in read or not (root / name).exists()}
    stamp["files"] = {
        name: file_stamp(root / name) for name in split_lists_in(root, formats) if root / name in read
    } | files
    catalog.execute("UPDATE facts SET value = ? WHERE name = 'stamp'", (json.dumps(stamp),))


OF_ADDITIONS: Steps = {2: _record_assignments, 3: _make_room_for_a_library}  # given the catalog's path
OF_CATALOG: Steps = {2: _complete_facts}  # given the sources
