"""Rules: flags on a host, a donor or a word. One covers every pair that has the trait, in any set, now or later."""

import json
import sqlite3
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from synth.data.records import PhotoId, Rect
from synth.pairs import standing
from synth.pairs.records import PairCaption
from synth.pairs.traits import parse_donor_key, words_of


@dataclass(frozen=True, slots=True)
class Avoided:
    """What a new pair of one object must not have."""

    hosts: set[PhotoId]
    donors: set[tuple[PhotoId, Rect]]
    words: set[str]
    captions: set[str]

    def forbids(self, host: PhotoId, donors: Iterable[tuple[PhotoId, Rect]], captions: Collection[PairCaption]) -> bool:
        return (
            host in self.hosts
            or not self.donors.isdisjoint(donors)
            or any(caption.text in self.captions for caption in captions)
            or bool(self.words and self.words.intersection(words_of(captions)))
        )


def label(kind: str, key: str) -> str:
    if kind == "word":
        novel, word = json.loads(key)
        return f"“{word}” beside {novel}"
    if kind == "host":
        return f"host {json.loads(key)}"
    photo_id, (x, y, width, height) = parse_donor_key(key)
    return f"donor {photo_id} ({width:.0f}×{height:.0f} at {x:.0f}, {y:.0f})"


def coverage(kind: str, key: str) -> tuple[str, list[str]]:
    """The pairs that such a rule covers, as SQL to follow FROM, and its values."""
    if kind == "word":
        novel, word = json.loads(key)
        return "pairs CROSS JOIN traits USING (row) WHERE novel = ? AND instr(words, ?)", [novel, f" {word} "]
    return "sources CROSS JOIN pairs USING (row) WHERE kind = ? AND key = ?", [kind, key]


def covered(connection: sqlite3.Connection, kind: str, key: str) -> list[str]:
    source, values = coverage(kind, key)
    return [pair_id for (pair_id,) in connection.execute(f"SELECT DISTINCT id FROM {source}", values)]


def apply_to(connection: sqlite3.Connection, pair_ids: Collection[str]) -> None:
    """Flag those that a standing rule covers, as of the rule's own action, and derive the status of all."""
    for action, kind, key, reason in _standing(connection):
        source, values = coverage(kind, key)
        connection.execute(
            f"""INSERT OR IGNORE INTO verdicts SELECT id, ?, 'flagged', ? FROM {source}
                AND id IN (SELECT value FROM json_each(?))""",
            (action, reason, *values, json.dumps(list(pair_ids))),
        )
    standing.derive_status(connection, pair_ids)


def avoided(connection: sqlite3.Connection, novel: str, with_captions: bool) -> Avoided:
    rules = [(kind, key) for _, kind, key, _ in _standing(connection)]
    return Avoided(
        {json.loads(key) for kind, key in rules if kind == "host"},
        {parse_donor_key(key) for kind, key in rules if kind == "donor"},
        {word for beside, word in (json.loads(key) for kind, key in rules if kind == "word") if beside == novel},
        _flagged_captions(connection, novel) if with_captions else set(),
    )


def _flagged_captions(connection: sqlite3.Connection, novel: str) -> set[str]:
    """Those flagged one by one, and all those of a pair that a word's rule has flagged."""
    texts = set[str]()
    for record, by_word in connection.execute(
        """WITH worded AS (SELECT pair_id FROM standing_actions JOIN verdicts ON action = id WHERE group_kind = 'word')
           SELECT record, id IN worded FROM pairs JOIN records USING (row)
           WHERE novel = ? AND id IN (SELECT pair_id FROM worded UNION SELECT pair_id FROM caption_verdicts)""",
        (novel,),
    ):
        states = standing.caption_states(connection, standing.PAIR_JSON.validate_json(record))
        texts.update(caption.text for caption, status in states if by_word or status == "flagged")
    return texts


def _standing(connection: sqlite3.Connection) -> list[tuple[int, str, str, str]]:
    """The rules that have not been undone."""
    return connection.execute(
        """SELECT id, group_kind, group_key, (SELECT reason FROM verdicts WHERE action = id LIMIT 1)
           FROM standing_actions WHERE group_kind IS NOT NULL"""
    ).fetchall()
