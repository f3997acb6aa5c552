"""Which unreviewed pair to show next."""

import sqlite3
import threading
import time
from collections.abc import Collection
from contextlib import suppress

import numpy as np

from synth.core.errors import UserError
from synth.pairs.standing import version
from synth.pairs.store import PairStore
from synth.review.learning import learned_risk, trait_matrix

CLAIM_SECONDS = 120
VERDICTS_PER_REFIT = 0.02  # as a share of those learned from: at first every verdict counts, later one barely does
REST_BETWEEN_LOADS = 20  # times as long as the last one took, so that a running `synth generate` slows nobody down

# A pair flagged with its group was not looked at, so it teaches nothing about its other traits.
_JUDGED_ALONE = """(SELECT group_kind IS NULL FROM verdicts CROSS JOIN standing_actions ON standing_actions.id = action
                    WHERE pair_id = pairs.id ORDER BY action DESC LIMIT 1)"""


class ReviewQueue:
    """A set's unreviewed pairs, likeliest to be flagged first. It follows the store, and threads can share it."""

    def __init__(self, store: PairStore, set_name: str | None = None) -> None:
        self._database = store.database
        self._set_name = store.resolve(set_name)
        self._lock = threading.Lock()
        with self._database.reading() as connection:
            self._load(connection)

    def take(self, reviewer: str, skipped: Collection[str] = ()) -> str | None:
        """The worst pair that is not skipped and, if there is a choice, not on another reviewer's screen."""
        with self._lock:
            with self._database.reading() as connection:
                self._catch_up(connection, at_once=False)
                place = self._worst(connection, reviewer, skipped)
                if place is None:
                    self._catch_up(connection, at_once=True)
                    place = self._worst(connection, reviewer, skipped)
            if place is None:
                return None
            # A claim is a courtesy. On a full disk the pair is still shown, and the verdict is what fails.
            with suppress(UserError), self._database.writing(durable=False) as connection:
                claim = reviewer, int(self._rows[place]), time.time() + CLAIM_SECONDS
                connection.execute("INSERT OR REPLACE INTO claims VALUES (?, ?, ?)", claim)
            return self._ids[place]

    def _worst(self, connection: sqlite3.Connection, reviewer: str, skipped: Collection[str]) -> int | None:
        waiting = self._unreviewed.copy()
        waiting[[self._places[pair_id] for pair_id in skipped if pair_id in self._places]] = False
        claims = connection.execute("SELECT row FROM claims WHERE reviewer != ? AND until > ?", (reviewer, time.time()))
        free = waiting & ~np.isin(self._rows, [row for (row,) in claims])
        choice = free if free.any() else waiting
        return int(np.argmax(np.where(choice, self._risk, -np.inf))) if choice.any() else None

    def _catch_up(self, connection: sqlite3.Connection, *, at_once: bool) -> None:
        revision, action = version(connection, self._set_name)
        if revision != self._revision and (at_once or time.monotonic() > self._next_load):
            self._load(connection)
        elif action != self._action:
            self._read_verdicts(connection, action)

    def _load(self, connection: sqlite3.Connection) -> None:
        started = time.monotonic()
        self._revision, action = version(connection, self._set_name)
        pairs = connection.execute(
            """SELECT row, id, noise, hashes FROM pairs NOT INDEXED CROSS JOIN traits USING (row)
               WHERE set_name = ? AND selected = 1""",
            (self._set_name,),
        ).fetchall()
        self._rows = np.array([pair[0] for pair in pairs], np.int64)
        self._ids: list[str] = [pair[1] for pair in pairs]
        self._noise = np.array([pair[2] for pair in pairs], np.float64)
        self._traits = trait_matrix([pair[3] for pair in pairs])
        self._places = {pair_id: place for place, pair_id in enumerate(self._ids)}
        self._unreviewed = np.ones(len(pairs), np.bool_)
        self._lessons: dict[int, bool] = {}  # by place: was it flagged?
        self._action, self._unlearned = 0, np.inf
        self._read_verdicts(connection, action)
        self._next_load = time.monotonic() + REST_BETWEEN_LOADS * (time.monotonic() - started)

    def _read_verdicts(self, connection: sqlite3.Connection, latest_action: int) -> None:
        for pair_id, status, judged_alone in connection.execute(
            f"""SELECT id, status, {_JUDGED_ALONE} FROM pairs WHERE +set_name = ? AND id IN (
                    SELECT pair_id FROM verdicts
                    WHERE action IN (SELECT coalesce(undoes, id) FROM actions WHERE id > ?))""",
            (self._set_name, self._action),
        ):
            if (place := self._places.get(pair_id)) is not None:
                self._unreviewed[place] = status == "unreviewed"
                self._unlearned += 1
                self._lessons.pop(place, None)
                if judged_alone:
                    self._lessons[place] = status == "flagged"
        self._action = latest_action
        if self._unlearned > VERDICTS_PER_REFIT * len(self._lessons):
            judged, flagged = np.array(list(self._lessons), np.intp), np.array(list(self._lessons.values()), np.bool_)
            self._risk = learned_risk(self._traits, self._noise, judged, flagged)
            self._unlearned = 0


class Walk:
    """One reviewer's way through the queue, which can be retraced."""

    def __init__(self, queue: ReviewQueue) -> None:
        self._queue = queue
        self._behind: list[str] = []
        self._ahead: list[str] = []
        self._skipped: set[str] = set()
        self.current: str | None = None

    @property
    def can_go_back(self) -> bool:
        return bool(self._behind)

    def go_on(self, reviewer: str) -> None:
        """After a verdict: to the worst pair that is left."""
        self._ahead.clear()
        self._move(self._queue.take(reviewer, self._skipped))

    def skip(self, reviewer: str) -> None:
        """Without a verdict: to the pair that `back` left, or else on, leaving this one until the queue ends."""
        if self._ahead:
            self._move(self._ahead.pop())
        elif self.current is not None:
            self._skipped.add(self.current)
            self.go_on(reviewer)

    def back(self) -> None:
        if self._behind:
            if self.current is not None:
                self._ahead.append(self.current)
            self.current = self._behind.pop()

    def visit(self, pair_id: str) -> None:
        if self._behind[-1:] == [pair_id]:
            self.back()
        elif pair_id != self.current:
            self._move(pair_id)

    def revisit_skipped(self, reviewer: str) -> None:
        self._skipped.clear()
        self.go_on(reviewer)

    def _move(self, pair_id: str | None) -> None:
        if self.current is not None:
            self._behind.append(self.current)
        self.current = pair_id
