"""The library in `additions.sqlite`: the user's other photos, which serve as paired and validation photos."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from synth.data.own_photos import PHOTOS_FOLDER, storable
from synth.data.records import Photo, PhotoId
from synth.data.schema import changing_additions


@dataclass(frozen=True)
class LibraryPhoto:
    photo: Photo  # the workspace's copy
    part: str  # "paired" or "val", for good: a photo that may have been trained on is never held back later
    folder: Path | None  # None once it has left its folder
    source: Path
    captions: tuple[str, ...] = ()  # the user's
    generated: str | None = None  # psnoc's caption, which counts only where the user has none


class Library:
    def __init__(self, root: Path) -> None:
        self._root = root

    def photos(self, withdrawn: bool = False) -> list[LibraryPhoto]:
        with changing_additions(self._root) as connection:
            rows = connection.execute("SELECT * FROM library ORDER BY id").fetchall()
        return [
            LibraryPhoto(
                Photo(key, self._root / path, *described),
                part,
                folder and Path(folder),
                Path(source),
                tuple(json.loads(texts or "[]")),
                generated,
            )
            for key, part, path, *described, folder, source, texts, generated in rows
            if folder or withdrawn
        ]

    def folders(self) -> list[Path]:
        return sorted({each.folder for each in self.photos() if each.folder})

    def save(self, photos: Sequence[LibraryPhoto]) -> None:
        """Make these the library. Any other keeps its record and its copy, since stored pairs may have it as host."""
        with changing_additions(self._root) as connection:
            connection.execute("UPDATE library SET folder = NULL")
            connection.executemany(f"INSERT OR REPLACE INTO library VALUES ({', '.join('?' * 12)})", map(_row, photos))

    def save_generated(self, photo: PhotoId, caption: str) -> None:
        with changing_additions(self._root) as connection:
            connection.execute("UPDATE library SET generated = ? WHERE id = ?", (caption, photo))

    def showing(self) -> dict[PhotoId, str]:
        """The photos that are left out since they show an added object, each with the object."""
        with changing_additions(self._root) as connection:
            return dict(connection.execute("SELECT photo, object FROM library_shows"))

    def save_showing(self, name: str, photos: Iterable[PhotoId]) -> None:
        with changing_additions(self._root) as connection:
            connection.execute("DELETE FROM library_shows WHERE object = ?", (name,))
            connection.executemany("INSERT INTO library_shows VALUES (?, ?)", ((key, name) for key in photos))


def _row(each: LibraryPhoto) -> tuple[object, ...]:
    photo, texts = each.photo, json.dumps(each.captions) if each.captions else None
    described = photo.width, photo.height, photo.license, photo.license_url, photo.url
    origin = each.folder and storable(each.folder), storable(each.source)
    return photo.id, each.part, f"{PHOTOS_FOLDER}/{photo.path.name}", *described, *origin, texts, each.generated
