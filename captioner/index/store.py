"""The index: one SQLite file in the workspace, or else in the user's data folder. A photo is keyed by its content."""

# ruff: noqa: PTH110, PTH119

import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

from platformdirs import user_data_path

from captioner.index.migrations import migrate
from captioner.index.paths import RealPaths, UnreadablePhoto, digest_of, stamp_of, tail_of
from synth.core import disk, events
from synth.core.errors import UserError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

FILE = "index.sqlite"
MOST_UNSAVED = 5_000  # rows
SECONDS_TO_WAIT = 600  # for another process's write
_RECORD_WRITTEN = "INSERT OR IGNORE INTO written VALUES (?, ?, ?)"

Kind = Literal["boxes", "embedding", "names", "caption", "last description"]


class ChangedMeanwhile(UnreadablePhoto):
    """The file is no longer the one that was hashed."""


class Photo(NamedTuple):
    file: str  # as it was given
    digest: str
    stamp: str  # of the file when it was hashed

    def pixels(self) -> "NDArray[np.uint8]":
        from synth.data.photos import read_photo

        try:
            pixels = read_photo(Path(self.file))
        except UserError as error:
            raise UnreadablePhoto(str(error)) from None
        if stamp_of(self.file) != self.stamp:  # what is seen in them must not be filed under another photo's digest
            raise ChangedMeanwhile(f"{self.file} changed while it was read. Run the same command again.")
        return pixels


class Index:
    """It writes to the first of its databases, and reads from all.

    The user's own index comes after a workspace's, and both record each written caption. So a caption is known as
    psnoc's whether the next run is inside the workspace, outside it, or on the machine to which it has moved.
    """

    def __init__(self, databases: dict[Path, sqlite3.Connection]) -> None:
        self._databases, self.path = databases, next(iter(databases))
        self._unsaved: defaultdict[str, list[tuple[Any, ...]]] = defaultdict(list)
        self._photos: dict[str, Photo] = {}
        self.real_path = RealPaths()
        self.replaced: dict[str, str] = {}  # the digest that a real path had, where this run found another

    @classmethod
    @contextmanager
    def opened(cls, workspace_root: Path | None) -> Iterator[Self]:
        """Saves when the block ends, however it ends."""
        with suppress(OSError):
            user_data_path("psnoc", appauthor=False).mkdir(mode=0o700, parents=True, exist_ok=True)
        folders = [each for each in (workspace_root, user_data_path("psnoc", appauthor=False)) if each]
        paths = [each / FILE for each in folders if _can_write(each / FILE)]
        if not paths:
            events.warn(f"{folders[0]} cannot be written to, so the next run will not know what this one did.")
        with ExitStack() as stack:
            databases = {path: stack.enter_context(closing(_connect(path))) for path in paths or [Path(":memory:")]}
            try:
                yield (index := cls(databases))
            finally:
                index.save()

    def photo(self, file: str, *, again: bool = False) -> Photo:
        """The file is hashed only if its size or times have changed. Unless `again`, it is asked for them once."""
        if again or file not in self._photos:
            stamp, path = stamp_of(file), self.real_path(file)
            known = self._first("SELECT stamp, photo FROM places WHERE path = ?", os.fsencode(path))
            digest = known[1] if known and known[0] == stamp else digest_of(file)
            if known != (stamp, digest):
                self._add("REPLACE INTO places VALUES (?, ?, ?, ?)", os.fsencode(path), tail_of(path), stamp, digest)
            if known and known[1] != digest:
                self.replaced[path] = known[1]
            self._photos[file] = Photo(file, digest, stamp)
        return self._photos[file]

    def photo_if_known(self, file: str) -> Photo | None:
        """Without hashing."""
        known = self._first("SELECT stamp, photo FROM places WHERE path = ?", os.fsencode(self.real_path(file)))
        with suppress(UserError):
            return Photo(file, known[1], known[0]) if known and known[0] == stamp_of(file) else None
        return None

    def once_at(self, path: str, last_parts: str) -> str | None:
        """The digest of the photo that was at `path`, or else at the one vanished place that ends in `last_parts`."""
        query = "SELECT path, photo FROM places WHERE tail >= ? AND tail < ?"
        for tail in (tail_of(path), tail_of("/" + last_parts)):
            places = self._all(query, tail, tail + b"\xff")
            if len(digests := {digest for place, digest in places if not os.path.exists(place)}) == 1:
                return str(digests.pop())
        return None

    def vanished_places(self, photo: Photo) -> list[str]:
        places = self._all("SELECT path FROM places WHERE photo = ?", photo.digest)
        return [os.fsdecode(place) for (place,) in places if not os.path.lexists(place)]

    def get(self, photo: Photo, kind: Kind, source: str) -> Any:
        """None if it was never computed."""
        query = "SELECT value FROM results WHERE photo = ? AND kind = ? AND source = ?"
        row = self._first(query, photo.digest, kind, source)
        return row and row[0]

    def put(self, photo: Photo, kind: Kind, source: str, value: str | bytes) -> None:
        if kind == "names":  # each correction would leave another row
            self._add("DELETE FROM results WHERE photo = ? AND kind = 'names' AND source != ?", photo.digest, source)
        self._add("REPLACE INTO results VALUES (?, ?, ?, ?)", photo.digest, kind, source, value)

    def wrote(self, caption: str, digest: str | None, file: str) -> bool:
        """Whether psnoc wrote this caption for this photo, or for one that had its file's name."""
        query = "SELECT 1 FROM written WHERE photo = ?1 AND caption = ?2 OR file_name = ?3 AND caption = ?2"
        return bool(self._first(query, digest, caption.encode(errors="replace").decode(), _file_name(file)))

    def written_for(self, digest: str | None) -> list[str]:
        return [caption for (caption,) in self._all("SELECT caption FROM written WHERE photo = ?", digest)]

    def record_written(self, caption: str, photo: Photo) -> None:
        """Save this before the user's file, or after a kill between the two, the caption would pass for the user's."""
        self._add(_RECORD_WRITTEN, photo.digest, caption, _file_name(photo.file))

    def save(self) -> None:
        """Writes wait until now, so that no lock is held while a model runs."""
        for path, database in self._databases.items():
            with _guarded(path), database:
                for statement, rows in self._unsaved.items():
                    if path == self.path or statement == _RECORD_WRITTEN:
                        database.executemany(statement, rows)
        self._unsaved.clear()

    def _add(self, statement: str, *values: object) -> None:
        self._unsaved[statement].append(values)
        if len(self._unsaved[statement]) >= MOST_UNSAVED:
            self.save()

    def _first(self, query: str, *values: object) -> Any:
        return next(self._all(query, *values), None)

    def _all(self, query: str, *values: object) -> Iterator[Any]:
        for path, database in self._databases.items():
            try:
                rows = database.execute(query, values).fetchall()
            except sqlite3.Error:
                with _guarded(path):
                    raise
            yield from rows


def _can_write(path: Path) -> bool:
    return os.access(path.parent, os.W_OK) and (os.access(path, os.W_OK) or not path.exists())


def _connect(path: Path) -> sqlite3.Connection:
    with _guarded(path), ExitStack() as on_failure:
        database = sqlite3.connect(path, timeout=SECONDS_TO_WAIT, check_same_thread=False)
        on_failure.callback(database.close)
        migrate(database, path)
        on_failure.pop_all()
    return database


@contextmanager
def _guarded(path: Path) -> Iterator[None]:
    try:
        with disk.writing(path):
            yield
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise
        kept = path.with_name(f"index-damaged-{time.time_ns()}.sqlite")
        with suppress(FileNotFoundError):
            path.rename(kept)
        raise disk.DiskError(
            f"{path} is damaged, and was set aside as {kept.name}. Run the same command again to begin a new one. "
            "Your files of captions are whole."
        ) from None


def _file_name(file: str) -> bytes:
    return os.fsencode(os.path.basename(file))
