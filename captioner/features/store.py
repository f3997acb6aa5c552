"""Half-precision regions on disk, memory-mapped, and keyed by a photo's content and the extractor."""

import hashlib
import shutil
import sqlite3
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from captioner.features.encoder import Regions
from synth.core import disk, events
from synth.core.atomic import atomic_path, put_in_place
from synth.core.errors import UserError, refuse_newer_format

IndexRow = tuple[str, str, int, int]  # digest, shard, start, count

FORMAT = 1
MOST_SHARDS = 100
MERGED_BYTES = 512 * 2**20
SCHEMA = f"""
CREATE TABLE IF NOT EXISTS regions
    (digest TEXT PRIMARY KEY, shard TEXT NOT NULL, start INT NOT NULL, count INT NOT NULL);
CREATE TABLE IF NOT EXISTS files
    (path TEXT PRIMARY KEY, size INT NOT NULL, modified INT NOT NULL, digest TEXT NOT NULL);
PRAGMA user_version = {FORMAT};
"""


@dataclass(frozen=True)
class FeatureTable:
    """The regions of a list of photos, by index. Only their offsets are in memory: the shards are memory-mapped."""

    shards: Sequence[Regions]
    places: NDArray[np.int64]  # (photos, 3): shard, start, count

    def __len__(self) -> int:
        return len(self.places)

    @property
    def width(self) -> int:
        return int(self.shards[0].shape[1])

    def __getitem__(self, row: int) -> Regions:
        shard, start, count = self.places[row]
        regions: Regions = self.shards[shard][start : start + count]
        return regions


class FeatureStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(folder / "shards.lock")  # held while shards are listed and opened, or taken away
        try:
            whole = self._open_index()
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise
            whole = False
        if not whole:
            events.warn(f"{folder / 'index.sqlite'} is damaged, so these features are made again.")
            for path in (folder / "index.sqlite", *folder.glob("*.npy")):
                path.unlink(missing_ok=True)
            self._open_index()

    def _open_index(self) -> bool:
        """Create the index if it is new, and return whether it is undamaged."""
        with self._connect() as index:
            version = index.execute("PRAGMA user_version").fetchone()[0]
            refuse_newer_format(self.folder, version, FORMAT)
            if version == 0:
                index.executescript(SCHEMA)
            return bool(index.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        path = self.folder / "index.sqlite"
        with disk.writing(path), closing(sqlite3.connect(path, timeout=600)) as index:
            yield index

    def digests(self, paths: Sequence[Path]) -> list[str | None]:
        """Each file's content hash, or None if it cannot be read. A file is read again only once it has changed."""
        with self._connect() as index:
            known = {row[:3]: row[3] for row in index.execute("SELECT * FROM files")}
            digests: list[str | None] = []
            fresh = []
            for path in paths:
                try:
                    status = path.stat()
                    state = (str(path), status.st_size, status.st_mtime_ns)
                    if state not in known:
                        with path.open("rb") as file:
                            known[state] = hashlib.file_digest(file, "sha256").hexdigest()[:32]
                        fresh.append((*state, known[state]))
                    digests.append(known[state])
                except OSError:
                    digests.append(None)
            with index:
                index.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", fresh)
        return digests

    def stored(self) -> set[str]:
        """What a damaged shard held is forgotten, and so is computed again."""
        with self._lock, self._connect() as index:
            for (shard,) in index.execute("SELECT DISTINCT shard FROM regions").fetchall():
                try:
                    np.load(self.folder / shard, mmap_mode="r")
                except (EOFError, ValueError, FileNotFoundError):
                    events.warn(f"{self.folder / shard} is damaged or missing, so its features are made again.")
                    with index:
                        index.execute("DELETE FROM regions WHERE shard = ?", (shard,))
                    (self.folder / shard).unlink(missing_ok=True)
            return {digest for (digest,) in index.execute("SELECT digest FROM regions")}

    def add(self, regions: Mapping[str, Regions]) -> None:
        """Write one shard. The index names it only once it is whole."""
        self._index(_write_shard(regions, self.folder))

    def add_all(self, shards: Iterable[Mapping[str, Regions]]) -> None:
        """Write all the shards or, if taking one raises, none."""
        staging = self.folder / "staging"
        try:
            with FileLock(self.folder / "staging.lock", timeout=0):
                shutil.rmtree(staging, ignore_errors=True)  # what a killed process left
                try:
                    rows = [row for regions in shards for row in _write_shard(regions, staging)]
                    for shard in {row[1] for row in rows}:
                        put_in_place(staging / shard, self.folder / shard)
                    self._index(rows)
                finally:
                    shutil.rmtree(staging, ignore_errors=True)
        except Timeout:
            raise UserError(f"Another import is writing to {self.folder}. Wait until it ends.") from None

    def _index(self, rows: Sequence[IndexRow]) -> None:
        if rows:
            with self._connect() as index, index:
                index.executemany("INSERT OR REPLACE INTO regions VALUES (?, ?, ?, ?)", rows)

    def table(self, digests: Sequence[str]) -> FeatureTable:
        with self._lock:
            self._merge()
            return self._table(digests)

    def _merge(self) -> None:
        """Merge small shards, since each mapped one keeps a file open. The index is updated before any is deleted."""
        with self._connect() as index:
            sizes = {
                shard: (self.folder / shard).stat().st_size
                for (shard,) in index.execute("SELECT DISTINCT shard FROM regions")
            }
            if len(sizes) <= MOST_SHARDS:
                return
            target = max(MERGED_BYTES, 2 * sum(sizes.values()) // MOST_SHARDS)
            groups: list[list[str]] = [[]]
            for shard in sorted((shard for shard in sizes if sizes[shard] < target), key=sizes.__getitem__):
                if sum(map(sizes.__getitem__, groups[-1])) >= target:
                    groups.append([])
                groups[-1].append(shard)
            for group in events.track([group for group in groups if len(group) > 1], "Merging features"):
                merged, starts = _joined([self.folder / shard for shard in group])
                with index:
                    index.execute("CREATE INDEX IF NOT EXISTS regions_of_shard ON regions (shard)")
                    moves = ((merged.name, start, shard) for shard, start in zip(group, starts, strict=True))
                    index.executemany("UPDATE regions SET shard = ?, start = start + ? WHERE shard = ?", moves)
                for shard in group:
                    with suppress(PermissionError):  # Windows keeps a file that another process has mapped
                        (self.folder / shard).unlink()

    def _table(self, digests: Sequence[str]) -> FeatureTable:
        with self._connect() as index:
            located = {row[0]: row[1:] for row in index.execute("SELECT * FROM regions")}
        numbers: dict[str, int] = {}
        places = [
            (numbers.setdefault(shard, len(numbers)), *rows) for shard, *rows in map(located.__getitem__, digests)
        ]
        shards = [np.asarray(np.load(self.folder / shard, mmap_mode="r")) for shard in numbers]
        return FeatureTable(shards, np.array(places, dtype=np.int64).reshape(-1, 3))


def _joined(shards: Sequence[Path]) -> tuple[Path, list[int]]:
    """A new shard with the rows of all, and where each one's begin. Only one of them is open at a time."""
    shapes = [np.load(shard, mmap_mode="r").shape for shard in shards]
    *starts, total = np.cumsum([0, *(rows for rows, _ in shapes)]).tolist()
    path = shards[0].with_name(f"{uuid.uuid4().hex}.npy")
    with atomic_path(path) as unfinished, unfinished.open("wb") as file:
        header = {"descr": np.dtype(np.float16).str, "fortran_order": False, "shape": (total, shapes[0][1])}
        np.lib.format.write_array_header_1_0(file, header)
        for shard in shards:
            file.write(np.ascontiguousarray(np.load(shard, mmap_mode="r")).data)
    return path, starts


def _write_shard(regions: Mapping[str, Regions], folder: Path) -> list[IndexRow]:
    if not regions:
        return []
    shard = f"{uuid.uuid4().hex}.npy"
    with atomic_path(folder / shard) as unfinished:
        np.save(unfinished, np.concatenate(list(regions.values()), dtype=np.float16))
    counts = [len(vectors) for vectors in regions.values()]
    return list(zip(regions, [shard] * len(counts), np.cumsum([0, *counts[:-1]]).tolist(), counts, strict=True))
