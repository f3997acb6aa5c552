"""A workspace's photos, captions and boxes, by part of the split."""

import json
import os
import sqlite3
import threading
from collections import defaultdict
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

from synth.core import disk
from synth.core.errors import Remedy, UserError
from synth.data import migrations, schema
from synth.data.boxes import StoredBox
from synth.data.hierarchy import Hierarchy
from synth.data.records import Box, Part, Photo, PhotoId
from synth.data.sources import Sources
from synth.words.lexicon import Lexicon
from synth.words.naming import NameMatcher
from synth.words.renaming import Renaming

# An unlabelled photo becomes partial once a detector has found a novel object in it. A library photo is in use while
# it is in its folder, has a caption and shows no added object.
_VIEWS = """
CREATE TEMP VIEW library_in_use AS
SELECT * FROM additions.library WHERE folder IS NOT NULL AND coalesce(texts, generated) != ''
AND id NOT IN (SELECT photo FROM additions.library_shows);

CREATE TEMP VIEW every_caption AS
SELECT id, part, texts FROM main.photos JOIN captions ON photo = id
UNION ALL
SELECT id, part, coalesce(texts, json_array(generated)) FROM library_in_use;

CREATE TEMP VIEW every_photo AS
SELECT id, part, path, width, height, license, license_url, url, 0 AS added FROM main.photos
WHERE part != 'unlabelled'
UNION ALL
SELECT id, 'partial', path, width, height, license, license_url, url, 0 FROM main.photos
WHERE part = 'unlabelled' AND EXISTS (
    SELECT 1 FROM additions.boxes WHERE photo = id
    AND +category IN (SELECT novel.value FROM facts, json_each(facts.value) AS novel WHERE facts.name = 'novel')
)
UNION ALL
SELECT id, part, path, width, height, license, license_url, url, 1 FROM additions.photos
UNION ALL
SELECT id, CASE WHEN id IN (SELECT id FROM library_in_use) THEN part ELSE 'withdrawn' END,
       path, width, height, license, license_url, url, 1 FROM additions.library;
"""
_PHOTO_COLUMNS = "id, path, width, height, license, license_url, url, added"
_FILES = ("main", "additions")


class Catalog:
    """Read-only, and safe to share between threads and to send to other processes."""

    def __init__(self, root: Path, sources: Sources, lexicon: Lexicon) -> None:
        self.root, self.sources, self.lexicon = root, sources, lexicon
        self._lock = threading.Lock()
        self._connections: dict[int, sqlite3.Connection] = {}
        if self.sources.coco and not self.sources.coco.is_dir():
            raise UserError(
                f"The data of this workspace, {self.sources.coco}, is not there.",
                Remedy("If it has moved, run `synth init --coco DIR` here; nothing will be lost.", "data-moved"),
            )
        if change := self.sources.change_since(self.fact("stamp")):
            raise UserError(
                f"The catalog in {self.root} is out of date: {change}.",
                Remedy("Run `synth init` again; nothing will be lost.", "read-data"),
            )

    def __reduce__(self) -> tuple[Any, ...]:
        return Catalog, (self.root, self.sources, self.lexicon)

    @property
    def formats(self) -> list[str]:
        return list(self.fact("stamp")["formats"])

    def novel(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.sources.novel + self.added()))

    @cached_property
    def renaming(self) -> Renaming:
        """Gives the words by which captions name the objects. An added object keeps the name that its owner chose."""
        return Renaming(self.lexicon, self.sources.novel if self.sources.protocol == "renamed" else ())

    def command_for_first_pairs(self) -> str:
        return "synth generate" if self.novel() else "synth add NAME --photos DIR"

    def added(self) -> tuple[str, ...]:
        """The objects from `synth add`, oldest first."""
        return tuple(name for (name,) in self._rows("SELECT name FROM objects ORDER BY rowid"))

    def count(self, part: Part) -> int:
        return int(self._rows("SELECT count(*) FROM every_photo WHERE part = ?", part)[0][0])

    def mean_pixels(self, part: Part) -> float:
        return float(self._rows("SELECT avg(width * height) FROM every_photo WHERE part = ?", part)[0][0] or 0)

    def photos(self, part: Part) -> list[Photo]:
        rows = self._rows(f"SELECT {_PHOTO_COLUMNS} FROM every_photo WHERE part = ? ORDER BY id", part)
        return [self._photo(*row) for row in rows]

    def unlabelled_photos(self) -> list[Photo]:
        """Training photos that are held out by their captions, but that came with no box of a novel object."""
        columns = _PHOTO_COLUMNS.replace("added", "0")
        return [self._photo(*row) for row in self._rows(f"SELECT {columns} FROM main.photos WHERE part = 'unlabelled'")]

    def photo(self, photo_id: PhotoId) -> Photo:
        for row in self._rows(f"SELECT {_PHOTO_COLUMNS} FROM every_photo WHERE id = ?", photo_id):
            return self._photo(*row)
        raise UserError(
            f"Photo {photo_id} is no longer in this workspace's data.",
            Remedy("Run `synth generate` again.", "generate"),
        )

    def part_of(self, photo_id: PhotoId) -> Part | None:
        rows = self._rows("SELECT part FROM every_photo WHERE id = ?", photo_id)
        return rows[0][0] if rows else None

    def captions(self, part: Part) -> dict[PhotoId, list[str]]:
        rows = self._rows("SELECT id, texts FROM every_caption WHERE part = ? ORDER BY id", part)
        return {key: self._texts(texts) for key, texts in rows}

    def captions_of(self, photo_id: PhotoId) -> list[str]:
        rows = self._rows("SELECT texts FROM every_caption WHERE id = ?", photo_id)
        return self._texts(rows[0][0]) if rows else []

    def generated_captions(self) -> set[PhotoId]:
        """The paired and validation photos whose caption psnoc wrote."""
        return {key for (key,) in self._rows("SELECT id FROM library_in_use WHERE texts IS NULL")}

    def library(self) -> set[PhotoId]:
        """The paired and validation photos that come from `synth add --library`."""
        return {key for (key,) in self._rows("SELECT id FROM library_in_use")}

    def labels(self, part: Part) -> dict[PhotoId, frozenset[str]]:
        """The novel classes for which each photo has a box, or was added. Photos with none are absent."""
        members = [key for (key,) in self._rows("SELECT id FROM every_photo WHERE part = ? ORDER BY id", part)]
        found = defaultdict(set)
        for key, name in self._rows("SELECT photo, object FROM origins"):
            found[key].add(name)
        for name in self.novel():
            for file in _FILES:
                for (key,) in self._rows(f"SELECT DISTINCT photo FROM {file}.boxes WHERE category = ?", name):
                    found[key].add(name)
        return {key: frozenset(found[key]) for key in members if key in found}

    def constraints(self, part: Part) -> dict[PhotoId, tuple[str, ...]]:
        """Of each photo's labels, those that a caption should name, the most important first."""
        added = defaultdict(list)
        for key, name in self._rows("SELECT photo, object FROM origins"):
            added[key].append(name)
        return {
            key: tuple(dict.fromkeys([*self.hierarchy.worth_naming(self._boxes(key), own), *added[key]]))
            for key, own in self.labels(part).items()
        }

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return Hierarchy(self.fact("broader"))

    def benchmark(self) -> dict[PhotoId, tuple[PhotoId, str | None]]:
        """The id and the domain that nocaps gives each of its photos."""
        return {key: (own_id, domain) for key, own_id, domain in self.fact("benchmark")}

    def out_of_domain(self, part: Part) -> set[PhotoId]:
        """The validation or test photos with a caption that names a novel object, added ones included."""
        ids = {key for (key,) in self._rows("SELECT id FROM main.photos WHERE part = ? AND out_of_domain", part)}
        if (added := self.added()) and part in ("val", "test"):
            ids |= self.lexicon.split_matcher(added, self.sources.protocol).photos_naming(self.captions(part))
        return ids

    def f1_matcher(self) -> NameMatcher:
        """Finds the novel objects as F1 counts them."""
        protocol = self.sources.protocol
        forms = {name: self.lexicon.f1_words(name, protocol) for name in self.novel()}
        return self.lexicon.matcher(forms | {name: self.renaming.forms(name) for name in self.renaming.words}, protocol)

    def stored_split(self) -> dict[PhotoId, tuple[str, bool]]:
        """Each photo's part as `synth init` decided it, and whether it is out-of-domain."""
        rows = self._rows("SELECT id, part, out_of_domain FROM main.photos")
        return {key: (part, bool(outside)) for key, part, outside in rows}

    def boxes(self, photo_id: PhotoId) -> list[Box]:
        return [box.unpacked() for box in self._boxes(photo_id)]

    def boxes_of(self, category: str, part: Part) -> list[Box]:
        """Less those that were dropped with `synth add --drop`."""
        query = """SELECT * FROM {}.boxes WHERE category = ? AND +photo IN (SELECT id FROM every_photo WHERE part = ?)
                   AND (photo, category, x, y, width, height) NOT IN (SELECT * FROM dropped)
                   ORDER BY photo, rowid"""
        return [StoredBox(*row).unpacked() for file in _FILES for row in self._rows(query.format(file), category, part)]

    def shapes_of(self, category: str, part: Part) -> list[tuple[PhotoId, float, float]]:
        """Photo, width and height of the boxes that are not crowds. Much quicker than `boxes_of`."""
        query = """SELECT photo, width, height FROM {}.boxes WHERE category = ? AND NOT crowd
                   AND +photo IN (SELECT id FROM every_photo WHERE part = ?)"""
        return [row for file in _FILES for row in self._rows(query.format(file), category, part)]

    def annotated_classes(self) -> list[str]:
        """The classes for which the user's annotations have a box."""
        return list(self.fact("classes"))

    def fact(self, name: str) -> Any:
        """Something that `synth init` recorded."""
        return json.loads(self._rows("SELECT value FROM facts WHERE name = ?", name)[0][0])

    def _boxes(self, photo_id: PhotoId) -> list[StoredBox]:
        query = "SELECT * FROM {}.boxes WHERE photo = ? ORDER BY rowid"
        return [StoredBox(*row) for file in _FILES for row in self._rows(query.format(file), photo_id)]

    def _texts(self, stored: str) -> list[str]:
        texts: list[str] = json.loads(stored)
        return [*map(self.renaming.caption, texts)] if self.renaming.words else texts

    def _photo(self, key: PhotoId, path: str, width: int, height: int, *credit_and_origin: Any) -> Photo:
        *credit, added = credit_and_origin
        return Photo(key, (self.root if added else self.sources.coco or self.root) / path, width, height, *credit)

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            # A connection must not be used on both sides of a fork.
            if os.getpid() not in self._connections:
                self._connections[os.getpid()] = self._connect()
            return self._connections[os.getpid()].execute(query, values).fetchall()

    def _connect(self) -> sqlite3.Connection:
        connection = schema.connect(self.root / schema.CATALOG_FILE)
        with disk.writing(self.root / schema.CATALOG_FILE):
            migrations.migrate(connection, migrations.OF_CATALOG, self.sources)
        with closing(schema.connect_additions(self.root)):
            connection.execute("ATTACH ? AS additions", (str(self.root / schema.ADDITIONS_FILE),))
        connection.executescript(_VIEWS)
        return connection
