"""Transactions on `pairs.sqlite`, for any number of threads and processes."""

import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from synth.core.errors import UserError, refuse_newer_format
from synth.pairs import schema

SECONDS_TO_WAIT_FOR_A_WRITER = 60

_REMEDIES = {
    sqlite3.SQLITE_FULL: "Free some space and try again. Nothing that was saved is lost.",
    sqlite3.SQLITE_IOERR: "Check that the disk has space, and try again. Nothing that was saved is lost.",
    sqlite3.SQLITE_BUSY: "Another program is holding it. Let that finish, and try again.",
    sqlite3.SQLITE_READONLY: "Make the workspace writable.",
    sqlite3.SQLITE_CANTOPEN: "Check that the workspace is there and writable.",
    sqlite3.SQLITE_CORRUPT: "Restore it from a copy, or move it aside and run `synth generate`.",
    sqlite3.SQLITE_NOTADB: "Restore it from a copy, or move it aside and run `synth generate`.",
}


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        # By process id, because a forked child must not touch its parent's connections.
        self._idle: defaultdict[int, list[sqlite3.Connection]] = defaultdict(list)

    def __reduce__(self) -> tuple[Any, ...]:
        return Database, (self.path,)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One consistent view, which neither waits for a writer nor holds one up."""
        with self._borrowed() as connection:
            connection.execute("BEGIN")
            yield connection

    @contextmanager
    def writing(self, *, durable: bool = True) -> Iterator[sqlite3.Connection]:
        """All or nothing. A durable write has been flushed to the disk when the block ends."""
        with self._borrowed() as connection:
            connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    @contextmanager
    def _borrowed(self) -> Iterator[sqlite3.Connection]:
        idle = self._idle[os.getpid()]
        try:
            try:
                connection = idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                yield connection
            finally:
                connection.rollback()
                idle.append(connection)
        except sqlite3.DatabaseError as error:
            remedy = _REMEDIES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            if remedy is None:
                raise
            raise UserError(f"{self.path}: {error}. {remedy}") from None

    def _connect(self) -> sqlite3.Connection:
        if self.path.is_file() and not self.path.stat().st_size:
            self._refuse_emptied()
        connection = sqlite3.connect(
            self.path, timeout=SECONDS_TO_WAIT_FOR_A_WRITER, isolation_level=None, check_same_thread=False
        )
        if _format(connection) < schema.FORMAT:
            # Changing the journal mode ignores the timeout, so two first users have to take turns.
            with FileLock(self.path.with_name(f".{self.path.name}.lock")):
                connection.execute("PRAGMA journal_mode = WAL")
                for number in range(_format(connection) + 1, schema.FORMAT + 1):
                    upgrade = *schema.UPGRADES[number], f"PRAGMA user_version = {number}"
                    connection.executescript(";\n".join(("BEGIN IMMEDIATE", *upgrade, "COMMIT")))
        refuse_newer_format(self.path, _format(connection), schema.FORMAT)
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA cache_size = -65536")  # KiB: the indexes of 200,000 pairs
        return connection

    def _refuse_emptied(self) -> None:
        """SQLite takes an empty file for a new one. A store that is just being made is empty for a moment too."""
        if next(self.path.parent.glob("pairs/*/*.jpg"), None):
            time.sleep(1)
            if not self.path.stat().st_size:
                raise UserError(
                    f"{self.path} is empty, although pairs/ holds pictures: the store is damaged, with its verdicts. "
                    f"{_REMEDIES[sqlite3.SQLITE_CORRUPT]}"
                )


def _format(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])
