"""Transactions on `pairs.sqlite`, for any number of threads and processes."""

import atexit
import os
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import ValidationError

from synth.core import disk, events
from synth.core.errors import UserError, refuse_newer_format
from synth.pairs import backup, schema

SECONDS_TO_WAIT_FOR_A_WRITER = 60
# A small store is copied after every write. A larger one waits in the background, so that reviewing stays quick.
SMALL_STORE, BACKUP_SECONDS_PER_MEGABYTE = 2 * disk.MEGABYTE, 1
LARGEST_CHECKED_ON_OPENING = 100 * disk.MEGABYTE  # a larger one is checked when it is copied, or a query fails

_backup_lock = threading.Lock()


class Database:
    """It keeps a copy of the file, and turns to that copy if the file is damaged or gone."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.loss: str | None = None  # the warning, once the copy has been used
        # By process id, because a forked child must not touch its parent's connections. Each is held with its file's
        # inode, because another process may restore the store.
        self._idle: defaultdict[int, list[tuple[sqlite3.Connection, int | None]]] = defaultdict(list)
        self._checked = False
        self._backup_timer: threading.Timer | None = None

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
            changes = connection.total_changes
            yield connection
            connection.commit()
            changed = connection.total_changes > changes
        if durable and changed:
            self._plan_backup()

    @contextmanager
    def _borrowed(self) -> Iterator[sqlite3.Connection]:
        idle = self._idle[os.getpid()]
        try:
            with disk.writing(self.path):
                connection, inode = None, None
                with suppress(IndexError):
                    connection, inode = idle.pop()
                if connection is None or inode != self._inode() or not self._checked:
                    if connection is not None:
                        connection.close()
                    connection, inode = self._connect(), self._inode()
                try:
                    yield connection
                finally:
                    connection.rollback()
                    idle.append((connection, inode))
        except (sqlite3.DatabaseError, ValidationError):
            if backup.is_whole(self.path):
                raise
            with self._lock():
                self._restore_if_damaged()
            raise UserError(f"{self.path} was damaged, and has been restored from its copy. Try again.") from None

    def _connect(self) -> sqlite3.Connection:
        if not os.access(self.path.parent, os.W_OK):
            return self._connect_read_only()
        # Changing the journal mode ignores the timeout, so two first users have to take turns.
        with self._lock():
            if not self._inode() or (not self._checked and self._size() <= LARGEST_CHECKED_ON_OPENING):
                self._restore_if_damaged()
            connection = sqlite3.connect(
                self.path, timeout=SECONDS_TO_WAIT_FOR_A_WRITER, isolation_level=None, check_same_thread=False
            )
            refuse_newer_format(self.path, found := schema.format_of(connection), schema.FORMAT)
            connection.execute("PRAGMA journal_mode = WAL")
            schema.migrate(connection)
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA cache_size = -65536")  # KiB: the indexes of 200,000 pairs
        self._checked = True
        if found and not backup.backup_of(self.path).exists():
            self._plan_backup()
        return connection

    def _connect_read_only(self) -> sqlite3.Connection:
        """Migrations need to write, so they run on a copy in memory."""
        connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        if self.path.exists():
            with backup.opened(self.path) as stored:
                stored.backup(connection)
        refuse_newer_format(self.path, schema.format_of(connection), schema.FORMAT)
        schema.migrate(connection)
        connection.execute("PRAGMA query_only = ON")
        self._checked = True
        return connection

    def _restore_if_damaged(self) -> None:
        if backup.is_whole(self.path):
            return
        if not self._size() and not backup.backup_of(self.path).exists():
            if not next(self.path.parent.glob("pairs/*/*.jpg"), None):
                return  # a new store
            if not self.path.exists():
                events.warn(f"{self.path} is missing and has no copy, so the pairs in pairs/ have lost their verdicts.")
                return
        idle = self._idle[os.getpid()]
        while idle:  # Windows renames no open file
            idle.pop()[0].close()
        self.loss = backup.restore(self.path)
        events.warn(self.loss)

    def _plan_backup(self) -> None:
        if (size := self._size()) <= SMALL_STORE:
            self._back_up()
        elif self._backup_timer is None:
            self._backup_timer = threading.Timer(size / disk.MEGABYTE * BACKUP_SECONDS_PER_MEGABYTE, self._back_up)
            self._backup_timer.daemon = True
            self._backup_timer.start()
            atexit.register(self._back_up)

    def _back_up(self) -> None:
        self._backup_timer = None
        try:
            with _backup_lock:
                if not (self.path.exists() and backup.save(self.path)):
                    self._checked = False
        except (UserError, OSError) as error:  # the write itself has been saved
            events.warn(f"The copy of {self.path.name} could not be renewed. {error}")
        if self._backup_timer is None:
            atexit.unregister(self._back_up)

    def _lock(self) -> FileLock:
        return FileLock(self.path.with_name(f".{self.path.name}.lock"))

    def _size(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0

    def _inode(self) -> int | None:
        """None for a file that is missing or empty."""
        return self.path.stat().st_ino if self._size() else None
