"""Pairs that share a donor, a host or a word, and can be flagged together."""

import json
from dataclasses import dataclass
from itertools import islice

from synth.pairs import rules
from synth.pairs.records import Pair
from synth.pairs.standing import BINDS, ReviewedPair
from synth.pairs.store import PairStore
from synth.pairs.traits import donor_key, host_key, offending_words, word_key
from synth.pairs.verdicts import VerdictLog
from synth.review.browsing import reviewed_row
from synth.review.suspect_words import is_content_word, suspect_words

KINDS = ("donor", "host", "word")

_RULE = "SELECT 1 FROM standing_actions WHERE group_kind = ? AND group_key = ?"


@dataclass(frozen=True, slots=True)
class Group:
    kind: str
    key: str
    pair_ids: list[str]  # also those that are flagged, or set aside by a smaller K
    count: int  # in the set now, and not flagged
    accepted: int  # of that count
    already_flagged: int
    is_rule: bool
    examples: list[ReviewedPair]  # from the worst to the best

    @property
    def label(self) -> str:
        return rules.label(self.kind, self.key)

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


def groups_of(pair: Pair) -> list[tuple[str, str]]:
    """(kind, key) of the pair's donors, its host and its offending words."""
    return [
        *dict.fromkeys(("donor", donor_key(paste)) for paste in pair.pastes),
        ("host", host_key(pair)),
        *(("word", word_key(pair.novel, word)) for word in offending_words(pair) if is_content_word(word)),
    ]


class Groups:
    def __init__(self, store: PairStore, set_name: str | None = None) -> None:
        self._store = store
        self._set_name = store.resolve(set_name)

    def find(self, kind: str, key: str, examples: int = 12) -> Group:
        source, values = rules.coverage(kind, key)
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
                pair_ids=[pair_id for _, pair_id, _, _ in members],
                count=len(open_rows),
                accepted=sum(status == "accepted" for _, status in in_set),
                already_flagged=len(in_set) - len(open_rows),
                is_rule=connection.execute(_RULE, (kind, key)).fetchone() is not None,
                examples=[reviewed_row(connection, open_rows[place]) for place in shown],
            )

    def flag(self, group: Group, reason: str, reviewer: str | None = None, log: VerdictLog | None = None) -> None:
        """Store the rule as one action, unless it stands already."""
        if not group.is_rule:
            (log or self._store.verdicts).judge(group.pair_ids, reason, reviewer, group=(group.kind, group.key))

    def suspects(self, kind: str, limit: int, examples: int = 3) -> list[Group]:
        """Hosts and donors with several unreviewed pairs are ranked by the share that is likely to be bad.

        The mean noise score stands in for two verdicts, so the real ones soon outweigh it. Tiny groups are discounted.
        """
        with self._store.database.reading() as connection:
            if kind == "word":
                found = (self.find(kind, key, examples) for key in suspect_words(connection, self._set_name))
                return list(islice((group for group in found if group.count), limit))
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
        """The rules that stand, latest first, each with the number of this set's pairs that it covers."""
        with self._store.database.reading() as connection:
            rows = connection.execute(
                f"""SELECT max(id), group_kind, group_key,
                          (SELECT count(*) FROM verdicts CROSS JOIN pairs ON pairs.id = pair_id
                           WHERE action = rule.id AND set_name = ? AND selected = 1 AND {BINDS}),
                          (SELECT reason FROM verdicts WHERE action = rule.id), reviewer, time
                   FROM standing_actions rule WHERE group_kind IS NOT NULL
                   GROUP BY group_kind, group_key ORDER BY 1 DESC""",
                (self._set_name,),
            )
            return [FlaggedGroup(action, rules.label(kind, key), *rest) for action, kind, key, *rest in rows]
