"""Which unreviewed pair to show next."""

import sqlite3
import threading
import time
from collections.abc import Collection, Sequence

import numpy as np

from synth.pairs.standing import BINDS, version
from synth.pairs.store import PairStore
from synth.review import claims
from synth.review.learning import learned_risk, trait_matrix

# Scores run higher for some objects than for others, so each recent pair of an object counts against its next.
RECENT_PAIRS = 10
COST_OF_A_RECENT_PAIR = 0.8  # in log-odds
VERDICTS_PER_REFIT = 0.02  # the model is fitted again once the verdicts have grown by this share
# While `synth generate` adds pairs, the queue waits this many times as long as its last load took before the next.
REST_BETWEEN_LOADS = 20

# A pair flagged with its group was not looked at, so it teaches nothing about its other traits.
_JUDGED_ALONE = f"""(SELECT group_kind IS NULL FROM verdicts CROSS JOIN standing_actions ON standing_actions.id = action
                    WHERE pair_id = pairs.id AND {BINDS} ORDER BY action DESC LIMIT 1)"""


class ReviewQueue:
    """A set's unreviewed pairs, likeliest to be flagged first. It follows the store, and threads can share it."""

    def __init__(self, store: PairStore, set_name: str | None = None) -> None:
        self._database = store.database
        self._set_name = store.resolve(set_name)
        self._lock = threading.Lock()
        with self._database.reading() as connection:
            self._load(connection)

    def take(self, tab: str, skipped: Collection[str] = (), recent: Sequence[str] = ()) -> str | None:
        """The worst pair that is neither skipped nor in another tab. `recent` are the pairs shown before it."""
        with self._lock:
            while True:
                with self._database.reading() as connection:
                    passed = {*skipped, *claims.held_elsewhere(connection, tab)}
                    self._catch_up(connection, at_once=False)
                    if (pair_id := self._worst(passed, recent)) is None:
                        self._catch_up(connection, at_once=True)
                        pair_id = self._worst(passed, recent)
                if pair_id is None or claims.claim(self._database, tab, pair_id):
                    return pair_id

    def _worst(self, passed: Collection[str], recent: Sequence[str]) -> str | None:
        waiting, risk = self._unreviewed.copy(), self._risk.copy()
        waiting[[self._places[pair_id] for pair_id in passed if pair_id in self._places]] = False
        for pair_id in self._places.keys() & recent[-RECENT_PAIRS:]:
            risk -= COST_OF_A_RECENT_PAIR * (self._objects == self._objects[self._places[pair_id]])
        return self._ids[int(np.argmax(np.where(waiting, risk, -np.inf)))] if waiting.any() else None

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
            """SELECT novel, id, noise, hashes FROM pairs NOT INDEXED CROSS JOIN traits USING (row)
               WHERE set_name = ? AND selected = 1""",
            (self._set_name,),
        ).fetchall()
        self._objects = np.unique([pair[0] for pair in pairs], return_inverse=True)[1]
        self._ids: list[str] = [pair[1] for pair in pairs]
        self._noise = np.array([pair[2] for pair in pairs], np.float64)
        self._traits = trait_matrix([pair[3] for pair in pairs])
        self._places = {pair_id: place for place, pair_id in enumerate(self._ids)}
        self._unreviewed = np.ones(len(pairs), np.bool_)
        self._labels: dict[int, bool] = {}  # by index: whether the pair was flagged
        self._action, self._since_refit = 0, np.inf
        self._read_verdicts(connection, action)
        self._next_load = time.monotonic() + REST_BETWEEN_LOADS * (time.monotonic() - started)

    def _read_verdicts(self, connection: sqlite3.Connection, latest_action: int) -> None:
        for pair_id, status, judged_alone in connection.execute(
            f"""SELECT id, status, {_JUDGED_ALONE} FROM pairs WHERE +set_name = ? AND id IN (
                    WITH since AS (SELECT coalesce(undoes, id) FROM actions WHERE id > ?)
                    SELECT pair_id FROM verdicts WHERE action IN since
                    UNION SELECT pair_id FROM caption_verdicts WHERE action IN since)""",  # an edit may meet a rule
            (self._set_name, self._action),
        ):
            if (place := self._places.get(pair_id)) is not None:
                self._unreviewed[place] = status == "unreviewed"
                self._since_refit += 1
                self._labels.pop(place, None)
                if judged_alone:
                    self._labels[place] = status == "flagged"
        self._action = latest_action
        if self._since_refit > VERDICTS_PER_REFIT * len(self._labels):
            judged, flagged = np.array(list(self._labels), np.intp), np.array(list(self._labels.values()), np.bool_)
            self._risk = learned_risk(self._traits, self._noise, judged, flagged)
            self._since_refit = 0


class Walk:
    """One tab's position in the queue, with a history for going back."""

    def __init__(self, queue: ReviewQueue) -> None:
        self._queue = queue
        self._behind: list[str] = []
        self._ahead: list[str] = []
        self._skipped: set[str] = set()
        self.current: str | None = None

    @property
    def can_go_back(self) -> bool:
        return bool(self._behind)

    def go_on(self, tab: str) -> None:
        """After a verdict: to the worst pair that is left."""
        self._ahead.clear()
        recent = [*self._behind[-RECENT_PAIRS:], self.current or ""]
        self._move(self._queue.take(tab, self._skipped, recent))

    def skip(self, tab: str) -> None:
        """Without a verdict: to the pair that `back` left, or else on, leaving this one until the queue ends."""
        if self._ahead:
            self._move(self._ahead.pop())
        elif self.current is not None:
            self._skipped.add(self.current)
            self.go_on(tab)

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

    def revisit_skipped(self, tab: str) -> None:
        self._skipped.clear()
        self.go_on(tab)

    def _move(self, pair_id: str | None) -> None:
        if self.current is not None:
            self._behind.append(self.current)
        self.current = pair_id
