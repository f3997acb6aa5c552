"""Writing `additions.sqlite`. Each method is one transaction."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from synth.data.boxes import StoredBox
from synth.data.own_photos import OwnPhoto, storable
from synth.data.records import Box, Photo, PhotoId, Rect
from synth.data.schema import INSERT_BOX, INSERT_PHOTO, changing_additions

_BY_OBJECT = ("origins", "library_shows", "dropped", "compared")
_WITHDRAW_UNUSED = "UPDATE photos SET part = 'withdrawn' WHERE id NOT IN (SELECT photo FROM origins)"


class Additions:
    def __init__(self, root: Path) -> None:
        self._root = root

    def parts(self) -> dict[PhotoId, str]:
        """Each added photo is "partial", "kept", or "withdrawn" once it has left its folder."""
        with changing_additions(self._root) as connection:
            return dict(connection.execute("SELECT id, part FROM photos"))

    def scores(self, name: str) -> dict[PhotoId, float | None]:
        """The object's photos, with the search's score where it found the boxes."""
        with changing_additions(self._root) as connection:
            return dict(connection.execute("SELECT photo, score FROM origins WHERE object = ?", (name,)))

    def folders(self) -> set[Path]:
        """Those that the objects' photos came from."""
        with changing_additions(self._root) as connection:
            return {Path(folder) for (folder,) in connection.execute("SELECT DISTINCT folder FROM origins")}

    def photos_of(self, name: str) -> list[OwnPhoto]:
        """With all their boxes of the object, dropped ones included."""
        photos = """SELECT id, path, width, height, license, license_url, url, coalesce(source, id), score,
                    part = 'kept' FROM origins JOIN photos ON id = photo LEFT JOIN file_names USING (photo)
                    WHERE object = ? ORDER BY id"""
        boxes = "SELECT * FROM boxes WHERE photo = ? AND category = ? ORDER BY rowid"
        with changing_additions(self._root) as connection:
            return [
                OwnPhoto(
                    Path(source),
                    Photo(key, self._root / path, *described),
                    [StoredBox(*row).unpacked() for row in connection.execute(boxes, (key, name))],
                    score,
                    bool(kept),
                )
                for key, path, *described, source, score, kept in connection.execute(photos, (name,)).fetchall()
            ]

    def save_object(self, name: str, folder: Path, photos: Sequence[OwnPhoto]) -> int:
        """Make `photos` what this folder gives the object, and return how many it no longer gives.

        A withdrawn photo keeps its record and its file, because stored pairs may have it as their donor.
        """
        with changing_additions(self._root) as connection:
            connection.execute("INSERT OR IGNORE INTO objects VALUES (?)", (name,))
            query = "SELECT photo FROM origins WHERE object = ? AND folder = ?"
            before = {key for (key,) in connection.execute(query, (name, storable(folder)))}
            now = {own.photo.id for own in photos}
            for key in before | now:
                connection.execute("DELETE FROM origins WHERE photo = ? AND object = ?", (key, name))
                connection.execute("DELETE FROM boxes WHERE photo = ? AND category = ?", (key, name))
            for own in photos:
                photo = own.photo
                place = photo.id, "kept" if own.kept else "partial", photo.path.relative_to(self._root).as_posix()
                connection.execute("DELETE FROM photos WHERE id = ?", (photo.id,))
                connection.execute(
                    INSERT_PHOTO, (*place, photo.width, photo.height, photo.license, photo.license_url, photo.url, 0)
                )
                connection.execute(
                    "INSERT INTO origins VALUES (?, ?, ?, ?)", (photo.id, name, storable(folder), own.score)
                )
                connection.execute("INSERT OR REPLACE INTO file_names VALUES (?, ?)", (photo.id, storable(own.source)))
                connection.executemany(INSERT_BOX, map(StoredBox.of, own.boxes))
            connection.execute(_WITHDRAW_UNUSED)
        return len(before - now)

    def save_found(self, name: str, photo: PhotoId, boxes: Sequence[Box], score: float) -> None:
        with changing_additions(self._root) as connection:
            connection.execute("UPDATE origins SET score = ? WHERE photo = ? AND object = ?", (score, photo, name))
            connection.execute("DELETE FROM boxes WHERE photo = ? AND category = ?", (photo, name))
            connection.executemany(INSERT_BOX, map(StoredBox.of, boxes))

    def dropped(self, name: str) -> set[tuple[PhotoId, Rect]]:
        """The crops that the user does not want pasted."""
        with changing_additions(self._root) as connection:
            rows = connection.execute("SELECT photo, x, y, width, height FROM dropped WHERE object = ?", (name,))
            return {(key, Rect(*rect)) for key, *rect in rows}

    def save_dropped(self, name: str, crops: Iterable[tuple[PhotoId, Rect]]) -> None:
        with changing_additions(self._root) as connection:
            connection.execute("DELETE FROM dropped WHERE object = ?", (name,))
            rows = ((key, name, *rect) for key, rect in crops)
            connection.executemany("INSERT INTO dropped VALUES (?, ?, ?, ?, ?, ?)", rows)

    def comparison(self, name: str) -> dict[str, Any]:
        """What was noted when the object was last compared with other photos."""
        with changing_additions(self._root) as connection:
            row = connection.execute("SELECT basis FROM compared WHERE object = ?", (name,)).fetchone()
        return dict(json.loads(row[0])) if row else {}

    def save_comparison(self, name: str, notes: Mapping[str, Any]) -> None:
        with changing_additions(self._root) as connection:
            connection.execute("INSERT OR REPLACE INTO compared VALUES (?, ?)", (name, json.dumps(notes)))

    def photo_counts(self) -> dict[str, int]:
        """By object, oldest first."""
        query = "SELECT name, (SELECT count(*) FROM origins WHERE object = name) FROM objects ORDER BY rowid"
        with changing_additions(self._root) as connection:
            return dict(connection.execute(query))

    def forget_object(self, name: str) -> None:
        with changing_additions(self._root) as connection:
            connection.execute("DELETE FROM objects WHERE name = ?", (name,))
            for table in _BY_OBJECT:
                connection.execute(f"DELETE FROM {table} WHERE object = ?", (name,))
            connection.execute("DELETE FROM boxes WHERE category = ? AND photo IN (SELECT id FROM photos)", (name,))
            connection.execute(_WITHDRAW_UNUSED)

    def rename_object(self, old: str, new: str) -> None:
        with changing_additions(self._root) as connection:
            connection.execute("UPDATE objects SET name = ? WHERE name = ?", (new, old))
            for table in _BY_OBJECT:
                connection.execute(f"UPDATE {table} SET object = ? WHERE object = ?", (new, old))
            connection.execute(
                "UPDATE boxes SET category = ? WHERE category = ? AND photo IN (SELECT id FROM photos)", (new, old)
            )

    def searched(self, category: str) -> set[PhotoId]:
        """The photos of the user's data in which the detector has looked for a class."""
        with changing_additions(self._root) as connection:
            return {key for (key,) in connection.execute("SELECT photo FROM searches WHERE category = ?", (category,))}

    def save_search(self, photo: PhotoId, found: Mapping[str, Iterable[StoredBox]]) -> None:
        with changing_additions(self._root) as connection:
            for category, boxes in found.items():
                if connection.execute("INSERT OR IGNORE INTO searches VALUES (?, ?)", (photo, category)).rowcount:
                    connection.executemany(INSERT_BOX, boxes)

    def forget_searches(self, categories: Iterable[str]) -> None:
        """Drop the detector's boxes of these classes from the user's data. Added photos keep theirs."""
        rows = [(category,) for category in categories]
        with changing_additions(self._root) as connection:
            connection.executemany(
                "DELETE FROM boxes WHERE category = ? AND photo NOT IN (SELECT id FROM photos)", rows
            )
            connection.executemany("DELETE FROM searches WHERE category = ?", rows)
