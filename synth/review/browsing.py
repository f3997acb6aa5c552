"""Looking through a set: one pair in full, or a filtered page of them."""

import sqlite3
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from synth.core.errors import UserError
from synth.pairs import rules, standing
from synth.pairs.records import Pair
from synth.pairs.standing import PAIR_JSON, STATUSES, CaptionState, ReviewedPair, Status
from synth.pairs.store import PairStore
from synth.pairs.traits import host_key
from synth.pairs.verdicts import REASONS, Verdict
from synth.words.tokens import plain_words

PAIRS_PER_PAGE = 24

Choice = TypeVar("Choice", bound=str)


@dataclass(frozen=True, slots=True)
class PairFilter:
    novel: str | None = None
    candidate: str | None = None
    status: str | None = None
    reason: str | None = None
    noise: tuple[float, float] = (0.0, 1.0)
    words: str = ""  # each must occur in a caption as it would be trained on


@dataclass(frozen=True, slots=True)
class PairPage:
    pairs: list[ReviewedPair]
    matching: int
    number: int  # from 1
    pages: int


@dataclass(frozen=True, slots=True)
class PairDetail:
    pair: Pair
    status: Status
    reason: str | None
    captions: list[CaptionState]
    history: list[Verdict]


def page_within(number: int, items: int, per_page: int) -> tuple[int, int]:
    """The nearest page to `number` that exists, and how many there are."""
    pages = max(1, -(-items // per_page))
    return min(max(1, number), pages), pages


def one_of(typed: str | None, choices: Collection[Choice], what: str) -> Choice | None:
    """The choice that was meant, whatever its capitals."""
    if not typed:
        return None
    for choice in sorted(choices, key=typed.__ne__):
        if plain_words(choice.replace("-", " ")) == plain_words(typed.replace("-", " ")):
            return choice
    raise UserError(f"There is no {what} '{typed}' here. Choose {', '.join(sorted(choices))}.")


class Browser:
    def __init__(self, store: PairStore, set_name: str | None = None) -> None:
        self._store = store
        self._set_name = store.resolve(set_name)

    def detail(self, pair_id: str) -> PairDetail | None:
        with self._store.database.reading() as connection:
            found = connection.execute(
                "SELECT record, status, reason FROM pairs JOIN records USING (row) WHERE id = ? AND set_name = ?",
                (pair_id, self._set_name),
            ).fetchone()
            if found is None:
                return None
            record, status, reason = found
            pair = PAIR_JSON.validate_json(record)
            captions = standing.caption_states(connection, pair)
        return PairDetail(pair, status, reason, captions, self._store.verdicts.history(pair_id))

    def sharing_caption(self, pair: Pair, key: str) -> list[str]:
        """The host's other pairs that would still train on this caption of `pair`."""
        wanted = {each for each in pair.captions if each.key == key}
        source, values = rules.coverage("host", host_key(pair))
        query = f"SELECT row FROM {source} AND set_name = ? AND selected = 1 AND status != 'flagged' AND id != ?"
        with self._store.database.reading() as connection:
            rows = connection.execute(query, (*values, self._set_name, pair.id)).fetchall()
            others = (reviewed_row(connection, row) for (row,) in rows)
            return [each.pair.id for each in others if wanted.intersection(each.captions)]

    def set_with(self, pair_id: str) -> str | None:
        """A set that has the pair."""
        with self._store.database.reading() as connection:
            found = connection.execute("SELECT set_name FROM pairs WHERE id = ?", (pair_id,)).fetchone()
        return found[0] if found else None

    def page(self, wanted: PairFilter, number: int = 1) -> PairPage:
        """Worst first, by the noise score, so that a page stays put while verdicts are given on it."""
        source, values = self._source(wanted)
        with self._store.database.reading() as connection:
            (matching,) = connection.execute(f"SELECT count(*) FROM {source}", values).fetchone()
            number, pages = page_within(number, matching, PAIRS_PER_PAGE)
            rows = connection.execute(
                f"SELECT row FROM {source} ORDER BY noise DESC, id LIMIT ? OFFSET ?",
                (*values, PAIRS_PER_PAGE, (number - 1) * PAIRS_PER_PAGE),
            )
            return PairPage([reviewed_row(connection, row) for (row,) in rows.fetchall()], matching, number, pages)

    def ids(self, wanted: PairFilter) -> list[str]:
        source, values = self._source(wanted)
        with self._store.database.reading() as connection:
            return [pair_id for (pair_id,) in connection.execute(f"SELECT id FROM {source}", values)]

    def swaps(self) -> list[tuple[str, str]]:
        """Each (novel object, candidate) that occurs."""
        with self._store.database.reading() as connection:
            query = "SELECT DISTINCT novel, candidate FROM pairs INDEXED BY pairs_worst_first"
            return sorted(connection.execute(f"{query} WHERE set_name = ? AND selected = 1", (self._set_name,)))

    def as_stored(self, wanted: PairFilter) -> PairFilter:
        """The filter with its names spelled as the set has them. One that the set lacks is an error."""
        swaps = self.swaps()
        return replace(
            wanted,
            novel=one_of(wanted.novel, {novel for novel, _ in swaps}, "object"),
            candidate=one_of(wanted.candidate, {old for _, old in swaps}, "candidate"),
            status=one_of(wanted.status, STATUSES, "status"),
            reason=one_of(wanted.reason, REASONS, "reason"),
        )

    def is_empty(self) -> bool:
        with self._store.database.reading() as connection:
            query = "SELECT 1 FROM pairs WHERE set_name = ? AND selected = 1 LIMIT 1"
            return connection.execute(query, (self._set_name,)).fetchone() is None

    def counts(self) -> dict[Status, int]:
        query = "SELECT count(*) FROM pairs WHERE set_name = ? AND selected = 1 AND status = ?"
        with self._store.database.reading() as connection:
            return {status: connection.execute(query, (self._set_name, status)).fetchone()[0] for status in STATUSES}

    def _source(self, wanted: PairFilter) -> tuple[str, list[Any]]:
        conditions = ["set_name = ?", "selected = 1", "noise BETWEEN ? AND ?"]
        values: list[Any] = [self._set_name, *wanted.noise]
        for column in ("novel", "candidate", "status", "reason"):
            if (value := getattr(wanted, column)) is not None:
                conditions.append(f"{column} = ?")
                values.append(value)
        if words := sorted(set(plain_words(wanted.words))):
            conditions.append(f"row IN (SELECT row FROM traits WHERE {' AND '.join(['instr(words, ?)'] * len(words))})")
            values += [f" {word} " for word in words]
        elif wanted.words.strip():
            conditions.append("FALSE")
        return f"pairs INDEXED BY pairs_worst_first WHERE {' AND '.join(conditions)}", values


def reviewed_row(connection: sqlite3.Connection, row: int) -> ReviewedPair:
    query = "SELECT record, status, reason FROM pairs JOIN records USING (row) WHERE row = ?"
    return standing.reviewed(connection, *connection.execute(query, (row,)).fetchone())
