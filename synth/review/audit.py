"""The audit: how noisy is what would be trained on?

Only pairs that were drawn at random count, and a drawn pair cannot be skipped. Verdicts given anywhere else
say nothing about the rate, since the queue and the gallery show the worst first.
"""

import math
import sqlite3
from dataclasses import dataclass
from typing import Literal

from synth.pairs.standing import curated_condition
from synth.pairs.store import PairStore
from synth.pairs.verdicts import now
from synth.review import claims

Z_95 = 1.959964
FEWEST_DRAWS = 20  # before a set is called too noisy: looking after every draw, one bad pair would do it

Advice = Literal["stop", "audit", "curate", "restart"]

_JUDGED = """SELECT pair_id, status FROM standing_actions JOIN verdicts ON action = id
             WHERE audit = :audit ORDER BY action"""


@dataclass(frozen=True, slots=True)
class AuditEstimate:
    audit: int
    started: str
    population: int  # curated pairs when the audit began
    judged: int
    noisy: int  # flagged, or accepted once a caption had been flagged or edited
    rate: float | None
    low: float
    high: float
    stale: bool  # the curated set has since changed by other means than this audit

    def advice(self, target: float) -> Advice:
        """What to do next, for someone who can live with a noise rate of `target`."""
        if self.stale:
            return "restart"
        if self.high <= target or self.judged >= self.population:
            return "stop"
        return "curate" if self.low > target and self.judged >= FEWEST_DRAWS else "audit"


def wilson_interval(noisy: int, judged: int) -> tuple[float, float]:
    """The 95% score interval, which has a width even at a count of zero."""
    z2 = Z_95**2
    centre = (noisy + z2 / 2) / (judged + z2)
    half = Z_95 * math.sqrt((noisy * (judged - noisy) / judged if judged else 0) + z2 / 4) / (judged + z2)
    return max(0.0, centre - half), min(1.0, centre + half)


class Audit:
    """The latest audit of one set."""

    def __init__(self, store: PairStore, set_name: str | None = None) -> None:
        self._database, self._curation, self._set_name = store.database, store.curation, store.resolve(set_name)
        self._curated = f"set_name = :set AND {curated_condition(store.curation)}"

    def start(self) -> None:
        """Begin a fresh sample of the curated set as it is now."""
        with self._database.writing() as connection:
            connection.execute(
                f"""INSERT INTO audits (set_name, time, population, curation, revision, after_action)
                    SELECT name, :time, (SELECT count(*) FROM pairs WHERE {self._curated}), :curation, revision,
                           (SELECT coalesce(max(id), 0) FROM actions)
                    FROM sets WHERE name = :set""",
                {"set": self._set_name, "time": now(), "curation": curated_condition(self._curation)},
            )

    def draw(self, audit: int, reviewer: str, tab: str | None = None) -> str | None:
        """A drawn pair that awaits a verdict and is in no other tab, or else a new draw. None once all are drawn."""
        values, tab = {"set": self._set_name, "audit": audit, "reviewer": reviewer}, tab or reviewer
        with self._database.writing(durable=False) as connection:
            waiting = connection.execute(
                f"""SELECT pair_id FROM audit_draws WHERE audit = :audit
                    AND pair_id NOT IN (SELECT pair_id FROM ({_JUDGED}))
                    ORDER BY pair_id NOT IN (SELECT id FROM claims JOIN pairs USING (row) WHERE tab = :tab), id""",
                values | {"tab": tab},
            ).fetchall()
            for (pair_id,) in waiting:
                if claims.claim_within(connection, tab, pair_id):
                    return str(pair_id)
            drawn = connection.execute(
                f"""SELECT id FROM pairs WHERE row = (
                        SELECT row FROM pairs WHERE {self._curated} AND row NOT IN (
                            SELECT row FROM audit_draws CROSS JOIN pairs ON pairs.id = pair_id WHERE audit = :audit)
                        ORDER BY random() LIMIT 1)""",
                values,
            ).fetchone()
            if drawn is None:
                return None
            connection.execute(
                "INSERT INTO audit_draws (audit, pair_id, reviewer) VALUES (?, ?, ?)", (audit, drawn[0], reviewer)
            )
            claims.claim_within(connection, tab, drawn[0])
            return str(drawn[0])

    def estimate(self) -> AuditEstimate | None:
        """None if no audit has been started."""
        with self._database.reading() as connection:
            latest = connection.execute(
                """SELECT id, time, population, after_action, curation != ? OR audits.revision != sets.revision
                   FROM audits JOIN sets ON name = set_name WHERE name = ? ORDER BY id DESC LIMIT 1""",
                (curated_condition(self._curation), self._set_name),
            ).fetchone()
            if latest is None:
                return None
            audit, started, population, after_action, regenerated = latest
            outcomes = _outcomes(connection, audit)
            stale = bool(regenerated) or self._judged_elsewhere(connection, audit, after_action)
        judged, noisy = len(outcomes), sum(outcomes)
        rate = noisy / judged if judged else None
        return AuditEstimate(audit, started, population, judged, noisy, rate, *wilson_interval(noisy, judged), stale)

    def _judged_elsewhere(self, connection: sqlite3.Connection, audit: int, after_action: int) -> bool:
        """Whether a verdict outside the audit has been given, or an earlier one undone, since it began."""
        changes = """SELECT id FROM standing_actions WHERE id > :after AND audit IS NOT :audit
                     UNION ALL SELECT undoes FROM actions WHERE id > :after AND undoes <= :after"""
        # Under this policy, accepting a pair that was never flagged changes nothing.
        ever_flagged = "AND EXISTS (SELECT 1 FROM verdicts WHERE pair_id = pairs.id AND verdicts.status = 'flagged')"
        logs = {"verdicts": ever_flagged if self._curation.policy == "all-but-flagged" else "", "caption_verdicts": ""}
        return any(
            connection.execute(
                f"""SELECT 1 FROM {log} CROSS JOIN pairs ON pairs.id = pair_id AND set_name = :set
                    WHERE action IN ({changes}) {matters} LIMIT 1""",
                {"after": after_action, "audit": audit, "set": self._set_name},
            ).fetchone()
            for log, matters in logs.items()
        )


def _outcomes(connection: sqlite3.Connection, audit: int) -> list[bool]:
    """For each drawn pair that has been judged, whether it was noisy."""
    values = {"audit": audit}
    drawn = {row[0] for row in connection.execute("SELECT pair_id FROM audit_draws WHERE audit = :audit", values)}
    statuses = dict(connection.execute(_JUDGED, values))
    rows = connection.execute(
        """SELECT pair_id, caption_key, status FROM standing_actions JOIN caption_verdicts ON action = id
           WHERE audit = :audit ORDER BY action""",
        values,
    )
    captions = {(pair_id, key): status for pair_id, key, status in rows}
    corrected = {pair_id for (pair_id, _), status in captions.items() if status != "kept"}
    return [status == "flagged" or pair_id in corrected for pair_id, status in statuses.items() if pair_id in drawn]
