"""The last good copy of `pairs.sqlite`. Pictures can be painted again, but verdicts cannot."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

from synth.core import disk
from synth.core.atomic import atomic_path, remove_leftovers
from synth.core.errors import Remedy, UserError
from synth.pairs import schema


class _Damaged(Exception):
    """Abandons a copy."""


def backup_of(store: Path) -> Path:
    return store.parent / "backups" / store.name


def opened(path: Path) -> "closing[sqlite3.Connection]":
    """Never creates the file. Reading in WAL mode makes files beside it, so in a read-only folder it is immutable."""
    is_sealed = not os.access(path.parent, os.W_OK) and not path.with_name(f"{path.name}-wal").exists()
    return closing(sqlite3.connect(f"{path.absolute().as_uri()}?{'immutable=1' if is_sealed else 'mode=rw'}", uri=True))


def is_whole(path: Path) -> bool:
    """SQLite checks its pages and indexes, but not the bytes of a value, so the JSON values are parsed too."""
    if not path.is_file() or not path.stat().st_size:  # SQLite would take it for a new database
        return False
    try:
        with disk.writing(path), opened(path) as connection:
            if connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                return False
            if 0 < schema.format_of(connection) <= schema.FORMAT:
                for table, column in (("records", "record"), ("sets", "settings"), ("reports", "report")):
                    for (text,) in connection.execute(f"SELECT CAST({column} AS TEXT) FROM {table}"):
                        json.loads(text)
    except (sqlite3.DatabaseError, ValueError, TypeError):
        return False
    return True


def save(store: Path) -> bool:
    """Renew the copy. False if the store is damaged, in which case the earlier copy stays."""
    remove_leftovers(backup := backup_of(store))
    try:
        with disk.writing(backup), atomic_path(backup) as unfinished:
            with opened(store) as source, closing(sqlite3.connect(unfinished)) as copy:
                source.backup(copy)
                copy.execute("PRAGMA journal_mode = DELETE")  # so that the copy is one file
                has_tables = schema.format_of(copy)
            if not (has_tables and is_whole(unfinished)):
                raise _Damaged
    except (_Damaged, sqlite3.DatabaseError):
        return False
    return True


def restore(store: Path) -> str:
    """Put the copy in the place of a damaged or missing store, and say what that has cost."""
    backup = backup_of(store)
    if not is_whole(backup):
        raise UserError(
            f"{store} is damaged, with its verdicts, and there is no good copy at {backup}. "
            "Restore it from a copy of your own, or move both aside.",
            Remedy("`synth generate` then makes pairs again."),
        )
    with opened(backup) as connection:
        counts = "SELECT (SELECT count(*) FROM pairs), (SELECT count(*) FROM pairs WHERE status != 'unreviewed')"
        pairs, reviewed = connection.execute(counts).fetchone()
    kept = store.with_name(f"{store.stem}.damaged-{datetime.now():%Y%m%d-%H%M%S-%f}{store.suffix}")
    with atomic_path(store) as unfinished:
        shutil.copyfile(backup, unfinished)
        # The log belongs to the damaged file, and would corrupt the copy.
        for ending in ("", "-wal", "-shm"):
            if (part := store.with_name(store.name + ending)).exists():
                part.rename(kept.with_name(kept.name + ending))
    fault = f"damaged, and is kept as {kept.name}" if kept.exists() else "missing"
    return (
        f"{store} was {fault}. Its last good copy, {backup}, is used in its place: {pairs:,} pairs, {reviewed:,} of "
        f"them reviewed. Any pair or verdict after {datetime.fromtimestamp(backup.stat().st_mtime):%Y-%m-%d %H:%M:%S} "
        "is lost. Generating makes the pairs again."
    )
