"""The index: one SQLite file in the workspace, or else in the user's data folder. A photo is keyed by its content."""

import json
import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, TypeVar

from platformdirs import user_data_path

from captioner.index.migrations import migrate
from captioner.index.paths import RealPaths, UnreadablePhoto, digest_of, name_key, stamp_of
from synth.core import disk, events
from synth.core.errors import UserError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

FILE = "index.sqlite"
MOST_UNSAVED = 20_000  # rows of one kind
SECONDS_TO_WAIT = 600  # for another process's write
MOST_CACHED_KILOBYTES = 200_000
SECONDS_TO_READ = 0.05
MOST_PARAMETERS = 900  # in one query

_LISTED = "(SELECT value FROM json_each(?))"

T = TypeVar("T")
Kind = Literal["boxes", "embedding", "names", "unsure", "caption", "doubtful", "last description"]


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


class Entry(NamedTuple):
    text: str
    photo: str  # the digest of the one that it is about


class Index:
    """It writes to the first of its databases, and reads from all.

    The user's own index comes after a workspace's, and both record what is in the user's files. So a caption is known
    as psnoc's whether the next run is inside the workspace, outside it, or on the machine to which it has moved.
    """

    def __init__(self, databases: dict[Path, sqlite3.Connection]) -> None:
        self._databases, self.path = databases, next(iter(databases))
        self._unsaved: defaultdict[tuple[str, bool], list[tuple[Any, ...]]] = defaultdict(list)
        self._photos: dict[str, Photo] = {}
        self.real_path = cache(RealPaths())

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
            stamp = stamp_of(file)
            if (digest := self._stored_digest(file, stamp)) is None:
                place = os.fsencode(self.real_path(file)), stamp, (digest := digest_of(file))
                self._add("REPLACE INTO places VALUES (?, ?, ?)", *place)
            self._photos[file] = Photo(file, digest, stamp)
        return self._photos[file]

    def photo_if_known(self, file: str) -> Photo | None:
        """Without hashing."""
        with suppress(UnreadablePhoto):
            if digest := self._stored_digest(file, stamp := stamp_of(file)):
                return Photo(file, digest, stamp)
        return None

    def digests_if_known(self, stamps: Mapping[str, str]) -> dict[str, str]:
        """For many files, each with its present stamp. Without hashing."""
        files = {os.fsencode(self.real_path(file)): file for file in stamps}
        paths, found = [*files], dict[str, str]()
        for start in range(0, len(paths), MOST_PARAMETERS):
            some = paths[start : start + MOST_PARAMETERS]
            query = f"SELECT path, stamp, photo FROM places WHERE path IN ({','.join('?' * len(some))})"
            for rows in self._answers(query, *some):
                found |= {files[path]: digest for path, stamp, digest in rows if stamp == stamps[files[path]]}
        return found

    def digest(self, file: str) -> str | None:
        """None for a file that cannot be read. Captioning it will say why."""
        try:
            return self.photo(file).digest
        except UnreadablePhoto:
            return None

    def digests(self, files: Mapping[str, str]) -> dict[str, str]:
        """Under the same keys."""
        with events.progress("Looking for changed photos", len(files)) as advance:
            keys = self.in_bulk(files, advance)
            return {key: digest for key in keys if (digest := self.digest(files[key]))}

    def in_bulk(self, items: Iterable[T], advance: Callable[[int], object] = int) -> Iterator[T]:
        """For a loop of look-ups. They share short read transactions, since locking costs more than a query does.

        Other processes cannot write meanwhile, so a look-up that fails ends the transaction: slow work follows it.
        """
        count, deadline = 0, 0.0
        for item in items:
            if time.monotonic() > deadline:
                self.end_reading()
                advance(count)
                count, deadline = 0, time.monotonic() + SECONDS_TO_READ
                for database in self._databases.values():
                    database.execute("BEGIN")
            yield item
            count += 1
        self.end_reading()
        advance(count)

    def get(self, photo: Photo, kind: Kind, source: str) -> Any:
        """None if it was never computed."""
        query = f"SELECT value FROM {_table_of(kind)} WHERE photo = ? AND kind = ? AND source = ?"
        row = self._first(query, photo.digest, kind, source)
        return row and row[0]

    def get_all(self, digests: Iterable[str], kind: Kind, source: str) -> dict[str, Any]:
        """By digest, for those that have such a result."""
        query = f"SELECT photo, value FROM {_table_of(kind)} WHERE photo IN {_LISTED} AND kind = ? AND source = ?"
        return dict(chain(*reversed([*self._answers(query, json.dumps([*digests]), kind, source)])))

    def has(self, photo: Photo, kind: Kind, source: str) -> bool:
        """For a mark that most photos lack. No slow work follows a miss, so `in_bulk` keeps its transaction."""
        query = f"SELECT 1 FROM {_table_of(kind)} WHERE photo = ? AND kind = ? AND source = ?"
        return any(self._answers(query, photo.digest, kind, source))

    def put(self, photo: Photo, kind: Kind, source: str, value: str | bytes) -> None:
        if kind == "names":  # each correction would leave another row
            self._add("DELETE FROM results WHERE photo = ? AND kind = 'names' AND source != ?", photo.digest, source)
        self._add(f"REPLACE INTO {_table_of(kind)} VALUES (?, ?, ?, ?)", photo.digest, kind, source, value)
        if kind == "boxes":  # they are large, and cost far more to compute than to save
            self.save()

    def files_with(self, kind: Kind) -> list[str]:
        """The files, where they were last seen and are unchanged, for which this index itself has such a result."""
        self.save()
        digests = [digest for (digest,) in next(self._answers("SELECT photo FROM results WHERE kind = ?", kind))]
        return [photo.file for photo in self.whereabouts(digests)]

    def whereabouts(self, digests: Iterable[str]) -> list[Photo]:
        """Each place where one of them was seen and is unchanged."""
        answers = self._answers(f"SELECT path FROM places WHERE photo IN {_LISTED}", json.dumps([*digests]))
        return [*filter(None, map(self.photo_if_known, sorted({os.fsdecode(path) for (path,) in chain(*answers)})))]

    def edits(self) -> dict[str, str]:
        """The captions that the user typed, by digest. Where the databases differ, the later one counts."""
        rows = sorted(chain(*self._answers("SELECT saved, photo, caption FROM edits")), key=itemgetter(0))
        latest = {digest: caption for _, digest, caption in rows}
        return {digest: caption for digest, caption in latest.items() if caption is not None}

    def save_edit(self, digest: str, caption: str | None) -> None:
        """None takes the edit back."""
        saved = chain(*self._answers("SELECT saved + 1 FROM edits WHERE photo = ?", digest), [(time.time_ns(),)])
        values = digest, *max(saved), caption and _storable(caption)  # another machine's clock may have been ahead
        self._add("REPLACE INTO edits VALUES (?, ?, ?)", *values, everywhere=True)
        self.save()

    def stamp(self) -> list[str]:
        """Changes when anyone saves."""
        return [stamp_of(str(path)) for path in self._databases if path.is_file()]

    def wrote(self, caption: str, names: Iterable[str], photos: Sequence[str | None], file: str) -> bool:
        """Whether psnoc wrote this caption and these names, where they are not blank, for one of these digests."""

        def is_recorded(kind: str, text: str) -> bool:
            query = "SELECT 1 FROM written WHERE photo = ? AND kind = ? AND text = ?"
            keys = chain(filter(None, photos), map(name_key, [file]))
            return any(self._first(query, key, kind, _storable(text)) for key in keys)

        texts = ("caption", caption), *(("name", name) for name in names)
        return all(is_recorded(kind, text) for kind, text in texts if text)

    def record_written(self, caption: str, names: Iterable[str], photo: Photo) -> None:
        """Save this before the user's file, or after a kill between the two, the caption would pass for the user's."""
        parts = [("name", part.strip()) for name in names for part in (name, *name.split(";"))]  # as a table has them
        for kind, text in (("caption", caption), *parts):
            self._add("INSERT OR IGNORE INTO written VALUES (?, ?, ?)", photo.digest, kind, text, everywhere=True)

    def entries(self, destination: str, path: str, *, whole: bool = False) -> list[Entry]:
        """The oldest first. Unless it is `whole`, `path` is the end of their paths."""
        query = "SELECT rowid, text, photo FROM entries WHERE destination = ? AND tail BETWEEN ? AND ? LIMIT 100"
        tail = os.fsencode(path)[::-1]
        for rows in self._answers(query, _storable(destination), tail, tail if whole else tail + b"\xff"):
            if rows:
                return [Entry(text, photo) for _, text, photo in sorted(rows)]
        return []

    def entry_paths(self, destination: str, digest: str) -> list[str]:
        query = "SELECT tail FROM entries INDEXED BY entries_by_photo WHERE photo = ? AND destination = ?"
        return [os.fsdecode(tail[::-1]) for rows in self._answers(query, digest, destination) for (tail,) in rows]

    def add_entry(self, destination: str, path: str, entry: Entry) -> None:
        self._change_entry("INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?)", destination, path, entry)

    def remove_entry(self, destination: str, path: str, entry: Entry) -> None:
        statement = "DELETE FROM entries WHERE (destination, tail, text, photo) = (?, ?, ?, ?)"
        self._change_entry(statement, destination, path, entry)

    def save(self) -> None:
        """Writes wait until now, so that no lock is held while a model runs."""
        self.end_reading()
        for path, database in self._databases.items():
            with _guarded(path), database:
                for (statement, everywhere), rows in self._unsaved.items():
                    if everywhere or path == self.path:
                        database.executemany(statement, rows)
        self._unsaved.clear()

    def _stored_digest(self, file: str, stamp: str) -> str | None:
        query = "SELECT photo FROM places WHERE path = ? AND stamp = ?"
        row = self._first(query, os.fsencode(self.real_path(file)), stamp)
        return str(row[0]) if row else None

    def _change_entry(self, statement: str, destination: str, path: str, entry: Entry) -> None:
        values = _storable(destination), os.fsencode(path)[::-1], _storable(entry.text), entry.photo
        self._add(statement, *values, everywhere=True)

    def _add(self, statement: str, *values: object, everywhere: bool = False) -> None:
        (rows := self._unsaved[statement, everywhere]).append(values)
        if len(rows) >= MOST_UNSAVED:
            self.save()

    def _first(self, query: str, *values: object) -> Any:
        for rows in self._answers(query, *values):
            if rows:
                return rows[0]
        self.end_reading()
        return None

    def end_reading(self) -> None:
        for database in self._databases.values():
            database.commit()

    def _answers(self, query: str, *values: object) -> Iterator[list[Any]]:
        for path, database in self._databases.items():
            try:
                rows = database.execute(query, values).fetchall()
            except sqlite3.Error:
                with _guarded(path):
                    raise
            yield rows


def _table_of(kind: Kind) -> str:
    return "vectors" if kind in ("boxes", "embedding") else "results"


def _can_write(path: Path) -> bool:
    return os.access(path.parent, os.W_OK) and (os.access(path, os.W_OK) or not path.exists())


def _connect(path: Path) -> sqlite3.Connection:
    with _guarded(path), ExitStack() as on_failure:
        database = sqlite3.connect(path, timeout=SECONDS_TO_WAIT, check_same_thread=False)
        on_failure.callback(database.close)
        migrate(database, path)
        database.execute(f"PRAGMA cache_size = -{MOST_CACHED_KILOBYTES}")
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


def _storable(text: str) -> str:
    """SQLite refuses a lone surrogate, which JSON and file names can hold."""
    return text.encode(errors="replace").decode()
