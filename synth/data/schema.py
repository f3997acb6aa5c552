"""The two SQLite files behind the catalog, and how they are written.

`catalog.sqlite` is derived from the user's annotations, and `synth init` replaces it. `additions.sqlite` holds what
cannot be derived again quickly or at all: what `synth add` brought, predicted boxes, and each photo's id and split.
"""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from synth.core import disk
from synth.core.atomic import atomic_path
from synth.core.errors import Remedy, UserError, refuse_newer_format
from synth.data import migrations
from synth.data.assignments import Assignment
from synth.data.records import PhotoId

if TYPE_CHECKING:
    from synth.data.dataset import Dataset

CATALOG_FILE = "catalog.sqlite"
ADDITIONS_FILE = "additions.sqlite"
FORMATS = {CATALOG_FILE: max(migrations.OF_CATALOG), ADDITIONS_FILE: max(migrations.OF_ADDITIONS)}

# Id columns have no type, so that numbers stay numbers and strings stay strings.
_COMMON = """
CREATE TABLE photos (
    id PRIMARY KEY, part TEXT, path TEXT, width INT, height INT, license TEXT, license_url TEXT, url TEXT,
    out_of_domain INT
) WITHOUT ROWID;
CREATE TABLE boxes (
    photo, category TEXT, x REAL, y REAL, width REAL, height REAL, crowd INT, predicted INT, segmentation BLOB
);
"""
_INDEXES = """
CREATE INDEX photos_by_part ON photos (part, id);
CREATE INDEX boxes_by_photo ON boxes (photo);
CREATE INDEX boxes_by_category ON boxes (category, photo);
"""
_CATALOG = f"""
PRAGMA user_version = {FORMATS[CATALOG_FILE]};
CREATE TABLE captions (photo PRIMARY KEY, texts TEXT) WITHOUT ROWID;
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT);
"""
_ADDITIONS = """
PRAGMA user_version = 1;  -- the migrations add the rest
CREATE TABLE objects (name TEXT PRIMARY KEY);
CREATE TABLE origins (photo, object TEXT, folder TEXT, score REAL, PRIMARY KEY (photo, object)) WITHOUT ROWID;
CREATE TABLE searches (photo, category TEXT, PRIMARY KEY (photo, category)) WITHOUT ROWID;
"""
# The file is renamed into place, so it needs no journal. A large cache (in kB) makes indexing faster.
_BULK_WRITING = "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA cache_size = -700000;"
_MAKE_AGAIN = Remedy("Run `synth init` to make it again.", "read-data")

INSERT_PHOTO = "INSERT INTO photos VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
INSERT_BOX = "INSERT INTO boxes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"


class Divided(Protocol):
    dataset: "Dataset"
    parts: dict[PhotoId, str]
    out_of_domain: set[PhotoId]
    seed: int | None


def connect(path: Path, remedy: Remedy = _MAKE_AGAIN) -> sqlite3.Connection:
    """Open one of the two files, which must exist and have a format that this psnoc reads."""
    if not path.is_file():
        raise UserError(f"{path} is missing.", Remedy("Run `synth init`.", "read-data"))
    with disk.writing(path):
        connection = sqlite3.connect(path, timeout=60, check_same_thread=False)
    try:
        with disk.writing(path):
            refuse_newer_format(path, connection.execute("PRAGMA user_version").fetchone()[0], FORMATS[path.name])
            connection.execute("SELECT 1 FROM photos LIMIT 1")
    except (sqlite3.DatabaseError, UserError) as error:
        connection.close()
        raise error if isinstance(error, UserError) else UserError(f"{path} is damaged: {error}.", remedy) from None
    return connection


def connect_additions(root: Path) -> sqlite3.Connection:
    connection = connect(
        root / ADDITIONS_FILE,
        Remedy("Restore it, or move it aside and run `synth init` and `synth add` again.", "additions-lost"),
    )
    with disk.writing(root / ADDITIONS_FILE):
        migrations.migrate(connection, migrations.OF_ADDITIONS, root / CATALOG_FILE)
    return connection


@contextmanager
def changing_additions(root: Path) -> Iterator[sqlite3.Connection]:
    """One transaction."""
    with disk.writing(root / ADDITIONS_FILE), closing(connect_additions(root)) as connection, connection:
        yield connection


def read_assignments(root: Path) -> list[Assignment]:
    if not (root / ADDITIONS_FILE).exists():
        return migrations.assignments_in_catalog(root / CATALOG_FILE)
    with closing(connect_additions(root)) as connection:
        return [Assignment(*row) for row in connection.execute("SELECT * FROM assignments")]


def create_additions(root: Path) -> None:
    if not (root / ADDITIONS_FILE).exists():
        with atomic_path(root / ADDITIONS_FILE) as unfinished, closing(sqlite3.connect(unfinished)) as connection:
            connection.executescript(f"BEGIN; {_COMMON} {_INDEXES} {_ADDITIONS} COMMIT;")


def write_catalog(root: Path, found: Divided, facts: Mapping[str, Any]) -> None:
    dataset, parts = found.dataset, found.parts
    photos = (
        (key, parts[key], e.path, e.width, e.height, e.license, e.license_url, e.url, key in found.out_of_domain)
        for key, e in dataset.photos.items()
        if key in parts
    )
    # sqlite3 looks for an adapter for every bool and bytes, which takes longer than the insert.
    boxes = (
        (*box[:6], int(box.crowd), box.predicted, bytearray(box.segmentation))
        for box in dataset.boxes
        if box.photo in parts
    )
    # Partial photos' captions are not stored, so that training cannot see them.
    captions = (
        (key, json.dumps(dataset.captions[key]))
        for key, part in parts.items()
        if part in ("paired", "val", "test") and key in dataset.captions
    )
    with atomic_path(root / CATALOG_FILE) as unfinished, closing(sqlite3.connect(unfinished)) as connection:
        unfinished.write_bytes(b"")
        connection.executescript(f"{_BULK_WRITING} {_COMMON} {_CATALOG}")
        connection.executemany(INSERT_PHOTO, photos)
        connection.executemany(INSERT_BOX, boxes)
        connection.executemany("INSERT INTO captions VALUES (?, ?)", captions)
        connection.executemany("INSERT INTO facts VALUES (?, ?)", ((k, json.dumps(v)) for k, v in facts.items()))
        connection.executescript(_INDEXES)
        _write_assignments(root, found)


def _write_assignments(root: Path, found: Divided) -> None:
    """A photo that is gone or unused keeps its record, since it may come back."""
    earlier, rows = found.dataset.earlier, []
    for key, entry in found.dataset.photos.items():
        part, before = found.parts.get(key), earlier.get(entry.path)
        split = (part if part in ("val", "test") else "train", found.seed) if part else before[3:] if before else ()
        rows.append(Assignment(entry.path, entry.size, key, *split))
    with changing_additions(root) as connection:
        moved = ((before.path,) for path, before in earlier.items() if before.path != path)
        connection.executemany("DELETE FROM assignments WHERE path = ?", moved)
        connection.executemany("INSERT OR REPLACE INTO assignments VALUES (?, ?, ?, ?, ?)", rows)
