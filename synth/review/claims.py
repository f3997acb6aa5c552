"""Which pair each tab has on screen, so that no other tab is given it."""

import sqlite3
import time
from contextlib import suppress

from synth.core.errors import UserError
from synth.pairs.database import Database

CLAIM_SECONDS = 150  # an open tab renews its claim, but a browser may let a hidden one do so only once a minute


def held_elsewhere(connection: sqlite3.Connection, tab: str) -> set[str]:
    query = "SELECT id FROM claims JOIN pairs USING (row) WHERE tab != ? AND until > ?"
    return {pair_id for (pair_id,) in connection.execute(query, (tab, time.time()))}


def claim_within(connection: sqlite3.Connection, tab: str, pair_id: str) -> bool:
    """False if another tab holds the pair."""
    connection.execute("DELETE FROM claims WHERE tab = ? OR until < ?", (tab, time.time()))
    if pair_id in held_elsewhere(connection, tab):
        return False
    values = tab, time.time() + CLAIM_SECONDS, pair_id
    connection.execute("INSERT INTO claims SELECT ?, row, ? FROM pairs WHERE id = ? LIMIT 1", values)
    return True


def claim(database: Database, tab: str, pair_id: str) -> bool:
    """A claim may fail on a full disk: the pair is still shown, and saving a verdict reports the error."""
    with suppress(UserError), database.writing(durable=False) as connection:
        return claim_within(connection, tab, pair_id)
    return True


def release(database: Database, tab: str) -> None:
    with suppress(UserError), database.writing(durable=False) as connection:
        connection.execute("DELETE FROM claims WHERE tab = ?", (tab,))
