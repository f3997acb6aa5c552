"""Pairs that share a donor, a host or a word, and can be flagged at one stroke."""

import json
from dataclasses import dataclass

from synth.pairs.records import Pair
from synth.pairs.standing import ReviewedPair
from synth.pairs.store import PairStore
from synth.pairs.traits import donor_key, host_key, offending_words, parse_donor_key, word_key
from synth.review.browsing import reviewed_row

KINDS = ("donor", "host", "word")


@dataclass(frozen=True, slots=True)
class Group:
    kind: str
    key: str
    pair_ids: list[str]  # all that a flag would reach
    count: int  # those of them in the set now; the rest were set aside by a smaller K
    accepted: int  # of that count
    already_flagged: int
    examples: list[ReviewedPair]  # from the worst to the best

    @property
    def label(self) -> str:
        return group_label(self.kind, self.key)

    @property
    def word(self) -> str | None:
        return json.loads(self.key)[1] if self.kind == "word" else None


@dataclass(frozen=True, slots=True)
class FlaggedGroup:
    action: int
    label: str
    count: int
    reason: str
    reviewer: str
    time: str


def group_label(kind: str, key: str) -> str:
    if kind == "word":
        novel, word = json.loads(key)
        return f"“{word}” beside {novel}"
    return f"{kind} {json.loads(key) if kind == 'host' else parse_donor_key(key)[0]}"


def groups_of(pair: Pair) -> list[tuple[str, str]]:
    """(kind, key) of the pair's donors, its host and its offending words."""
    return [
        *dict.fromkeys(("donor", donor_key(paste)) for paste in pair.pastes),
        ("host", host_key(pair)),
        *(("word", word_key(pair.novel, word)) for word in offending_words(pair)),
    ]


class Groups:
    def __init__(self, store: PairStore, set_name: str | None = None) -> None:
        self._store = store
        self._set_name = store.resolve(set_name)

    def find(self, kind: str, key: str, examples: int = 12) -> Group:
        if kind == "word":
            novel, word = json.loads(key)
            source = "pairs CROSS JOIN traits USING (row) WHERE novel = ? AND instr(words, ?)"
            values = novel, f" {word} "
        else:
            source = "sources CROSS JOIN pairs USING (row) WHERE kind = ? AND key = ?"
            values = kind, key
        with self._store.database.reading() as connection:
            members = connection.execute(
                f"SELECT row, id, selected, status FROM {source} AND set_name = ? ORDER BY +noise DESC, id",
                (*values, self._set_name),
            ).fetchall()
            in_set = [(row, status) for row, _, selected, status in members if selected]
            open_rows = [row for row, status in in_set if status != "flagged"]
            # Spread out, because the worst alone would make any group look bad.
            shown = sorted({place * len(open_rows) // examples for place in range(examples)}) if open_rows else []
            return Group(
                kind,
                key,
                pair_ids=[pair_id for _, pair_id, _, status in members if status != "flagged"],
                count=len(open_rows),
                accepted=sum(status == "accepted" for _, status in in_set),
                already_flagged=len(in_set) - len(open_rows),
                examples=[reviewed_row(connection, open_rows[place]) for place in shown],
            )

    def flag(self, group: Group, reason: str, reviewer: str | None = None) -> int:
        """Flag the pairs that were counted, as one action. A pair made since then is left alone."""
        return self._store.verdicts.judge(group.pair_ids, reason, reviewer, group=(group.kind, group.key))

    def suspects(self, kind: str, limit: int, examples: int = 3) -> list[Group]:
        """Groups with several unreviewed pairs, by the share that is likely to be bad.

        The mean noise score stands in for two verdicts, so the real ones soon outweigh it. Tiny groups are discounted.
        """
        with self._store.database.reading() as connection:
            keys = connection.execute(
                """SELECT key FROM sources CROSS JOIN pairs USING (row) WHERE kind = ? AND set_name = ? AND selected = 1
                   GROUP BY key HAVING sum(status = 'unreviewed') > 1
                   ORDER BY (sum(status = 'flagged') + 2 * avg(noise)) / (sum(status != 'unreviewed') + 2)
                            * count(*) / (count(*) + 2) DESC, key
                   LIMIT ?""",
                (kind, self._set_name, limit),
            ).fetchall()
        return [group for (key,) in keys if (group := self.find(kind, key, examples)).count]

    def flagged(self) -> list[FlaggedGroup]:
        """The group flags that stand, in any set, latest first."""
        with self._store.database.reading() as connection:
            rows = connection.execute(
                """SELECT id, group_kind, group_key, count(*), reason, reviewer, time
                   FROM standing_actions CROSS JOIN verdicts ON action = id
                   WHERE group_kind IS NOT NULL GROUP BY id ORDER BY id DESC"""
            )
            return [FlaggedGroup(action, group_label(kind, key), *rest) for action, kind, key, *rest in rows]
