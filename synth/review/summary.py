"""How far the review of a set has come."""

import sqlite3
from collections import Counter, defaultdict
from dataclasses import dataclass

from synth.pairs.standing import STATUSES, curated_condition
from synth.pairs.store import PairStore
from synth.review.audit import Audit, AuditEstimate
from synth.settings import CurationSettings


@dataclass(frozen=True, slots=True)
class ReviewSummary:
    total: int
    curated: int
    by_status: dict[str, int]  # always has all three
    by_reason: dict[str, int]  # of flagged pairs, commonest first
    by_novel: dict[str, dict[str, int]]  # for each object: the three statuses, and "curated"
    captions_edited: int
    captions_flagged: int
    reviewers: tuple[str, ...]
    audit: AuditEstimate | None


def summarise(store: PairStore, set_name: str | None = None) -> ReviewSummary:
    name, audit = store.resolve(set_name), Audit(store, set_name).estimate()
    with store.database.reading() as connection:
        return _summary(connection, name, store.curation, audit)


def replaceable(store: PairStore, set_name: str | None = None) -> int:
    """How many pairs a top-up would make."""
    name, reports = store.resolve(set_name), store.reports(set_name)
    with store.database.reading() as connection:
        counts = connection.execute(
            """SELECT novel, count(*), sum(status != 'flagged' AND captions_left > 0) FROM pairs
               WHERE set_name = ? AND selected = 1 GROUP BY novel""",
            (name,),
        )
        return sum(max(0, min(total, reports.get(novel, {}).get("k", total)) - good) for novel, total, good in counts)


def _summary(
    connection: sqlite3.Connection, set_name: str, curation: CurationSettings, audit: AuditEstimate | None
) -> ReviewSummary:
    by_novel: defaultdict[str, dict[str, int]] = defaultdict(lambda: dict.fromkeys((*STATUSES, "curated"), 0))
    by_reason: Counter[str] = Counter()
    for status, novel, reason, count, curated in connection.execute(
        f"""SELECT status, novel, reason, count(*), sum({curated_condition(curation)}) FROM pairs
            WHERE set_name = ? AND selected = 1 GROUP BY status, novel, reason""",
        (set_name,),
    ):
        by_novel[novel][status] += count
        by_novel[novel]["curated"] += curated
        if reason is not None:
            by_reason[reason] += count

    def standing_verdicts(columns: str, log: str) -> sqlite3.Cursor:
        return connection.execute(
            f"""SELECT {columns} FROM {log} AS log CROSS JOIN standing_actions ON standing_actions.id = action
                CROSS JOIN pairs ON pairs.id = pair_id AND set_name = ? WHERE selected = 1 ORDER BY action""",
            (set_name,),
        )

    on_captions = standing_verdicts("pair_id, caption_key, log.status, reviewer", "caption_verdicts").fetchall()
    captions = Counter({(pair_id, key): status for pair_id, key, status, _ in on_captions}.values())
    reviewers = {row[-1] for row in (*on_captions, *standing_verdicts("DISTINCT reviewer", "verdicts"))}
    by_status: dict[str, int] = {status: sum(counts[status] for counts in by_novel.values()) for status in STATUSES}
    return ReviewSummary(
        total=sum(by_status.values()),
        curated=sum(counts["curated"] for counts in by_novel.values()),
        by_status=by_status,
        by_reason=dict(by_reason.most_common()),
        by_novel=dict(sorted(by_novel.items())),
        captions_edited=captions["edited"],
        captions_flagged=captions["flagged"],
        reviewers=tuple(sorted(reviewers)),
        audit=audit,
    )
