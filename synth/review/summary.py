"""How far the review of a set has come."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from synth.pairs.standing import STATUSES, curated_condition
from synth.pairs.store import PairStore
from synth.review.audit import Audit, AuditEstimate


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


@dataclass(frozen=True, slots=True)
class TopUp:
    missing: int  # pairs that a top-up would try to make
    hopeless: dict[str, str]  # the objects for whose flags the last one fell short already, each with its shortfall


def summarise(store: PairStore, set_name: str | None = None) -> ReviewSummary:
    name = store.resolve(set_name)
    in_log = """AS log CROSS JOIN standing_actions ON standing_actions.id = action
                CROSS JOIN pairs ON pairs.id = pair_id AND set_name = ? WHERE selected = 1 ORDER BY action"""
    with store.database.reading() as connection:
        totals = connection.execute(
            f"""SELECT status, novel, reason, count(*), sum({curated_condition(store.curation)}) FROM pairs
                WHERE set_name = ? AND selected = 1 GROUP BY status, novel, reason""",
            (name,),
        ).fetchall()
        on_captions = connection.execute(
            f"SELECT pair_id, caption_key, log.status, reviewer FROM caption_verdicts {in_log}", (name,)
        ).fetchall()
        on_pairs = connection.execute(f"SELECT DISTINCT reviewer FROM verdicts {in_log}", (name,)).fetchall()

    by_novel: defaultdict[str, dict[str, int]] = defaultdict(lambda: dict.fromkeys((*STATUSES, "curated"), 0))
    by_reason: Counter[str] = Counter()
    for status, novel, reason, count, curated in totals:
        by_novel[novel][status] += count
        by_novel[novel]["curated"] += curated
        if reason is not None:
            by_reason[reason] += count
    captions = Counter({(pair_id, key): status for pair_id, key, status, _ in on_captions}.values())
    reviewers = {row[-1] for row in (*on_captions, *on_pairs)}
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
        audit=Audit(store, set_name).estimate(),
    )


def top_up_of(store: PairStore, set_name: str | None = None) -> TopUp:
    name, reports, missing, hopeless = store.resolve(set_name), store.reports(set_name), 0, {}
    with store.database.reading() as connection:
        counts = connection.execute(
            """SELECT novel, count(*), sum(status != 'flagged' AND captions_left > 0) FROM pairs
               WHERE set_name = ? AND selected = 1 GROUP BY novel""",
            (name,),
        ).fetchall()
    for novel, total, good in counts:
        report = reports.get(novel, {})
        if (lacking := min(total, report.get("k", total)) - good) <= 0:
            continue
        if report.get("shortfall") and report["replaced"] == total - good:
            hopeless[novel] = report["shortfall"]
        else:
            missing += lacking
    return TopUp(missing, hopeless)
