"""Bringing one novel object of a set to K pairs."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from synth.core import events
from synth.data.records import PhotoId, Rect
from synth.generation.painter import Unreadable
from synth.generation.records import Plan, Refusals
from synth.generation.workers import Workers
from synth.pairs.records import Pair
from synth.pairs.rows import PairRow
from synth.pairs.store import PairStore

SECONDS_BETWEEN_SAVES = 0.5

Member = tuple[PhotoId, list[tuple[PhotoId, Rect]]]  # a pair's host and donors, which is all that a report needs


@dataclass
class Filling:
    """Takes plans in order, and paints those that the set lacks.

    A picture is on disk before its row is stored, so the next run can trust whatever an interrupted one left.
    """

    store: PairStore
    set_name: str
    novel: str
    k: int
    top_up: bool
    workers: Workers
    refusals: Refusals
    must_reach_k: bool = False  # the user gave K, so noisier pairs may follow the best ones
    replaced_before: int = 0  # how many flagged pairs an earlier top-up made up for
    approved: Sequence[Pair] = ()  # accepted or edited pairs, which stay in the set even if they are beyond the first K
    kept: dict[str, Member] = field(default_factory=dict)  # those of them that are not
    members: dict[str, Member] = field(default_factory=dict)
    statuses: dict[str, str] = field(default_factory=dict)
    ranks: dict[str, int] = field(default_factory=dict)

    @property
    def flagged(self) -> int:
        return sum(self.statuses.get(pair_id) == "flagged" for pair_id in self.members)

    @property
    def replaced(self) -> int:
        """How many flagged pairs do not count towards K."""
        return self.flagged if self.top_up else min(self.flagged, self.replaced_before)

    @property
    def missing(self) -> int:
        return self.k - len(self.members) + self.replaced

    def has(self, plan: Plan) -> bool:
        """Whether an earlier run stored it at this rank. The second round may plan what the first has refused."""
        return self.ranks.get(plan.id) == plan.rank

    def fill(self, plans: Iterator[Plan], prepared: Callable[[Plan], Plan]) -> None:
        self._read_statuses()
        with events.progress(f"Painting {self.novel}", self.k) as advance:
            # A plan can turn out unreadable, or flagged in another set, so one pass may not be enough.
            while (missing := self.missing) > 0:
                self._paint(map(prepared, self._unpainted(plans, missing, advance)), advance)
                self._read_statuses()
                if (following := next(plans, None) if self.missing > 0 else None) is None:
                    break
                plans = chain([following], plans)
        self.kept = {pair.id: (pair.host_id, pair.donor_keys) for pair in self.approved if pair.id not in self.members}
        self.store.select(self.set_name, self.novel, [*self.members, *self.kept])

    def _read_statuses(self) -> None:
        stored = self.store.stored(self.set_name, self.novel)
        self.statuses = {pair_id: status for _, pair_id, status in stored}
        self.ranks = {pair_id: rank for rank, pair_id, _ in stored}

    def _unpainted(self, plans: Iterator[Plan], missing: int, advance: Callable[[int], None]) -> Iterator[Plan]:
        avoided = self.store.avoided(self.novel, with_captions=self.top_up or self.replaced_before > 0)
        replaceable = math.inf if self.top_up else self.replaced_before - self.replaced
        for plan in plans:
            member = plan.host.photo.id, [donor.key for donor in plan.donors]
            status = self.statuses.get(plan.id)
            if status is None and avoided.forbids(*member, plan.host.captions):
                self.refusals.pastes["flagged-source"] += 1
                continue
            self.members[plan.id] = member
            if status is None or not self.workers.painter.path_of(plan).exists():
                yield plan
            else:
                advance(1)
            if status == "flagged" and replaceable > 0:
                replaceable -= 1
            else:
                missing -= 1
            if not missing:
                return

    def _paint(self, plans: Iterator[Plan], advance: Callable[[int], None]) -> None:
        unsaved: list[tuple[int, PairRow]] = []
        saved = time.monotonic()
        for plan, result in self.workers.paint(plans):
            if isinstance(result, Unreadable):
                del self.members[plan.id]
                self.refusals.unreadable[result.photo_id] = result.message
                self.refusals.pastes["unreadable"] += 1
            else:
                unsaved.append((plan.rank, result))
                advance(1)
            if time.monotonic() - saved > SECONDS_BETWEEN_SAVES:
                self.store.add_rows(self.set_name, unsaved)
                unsaved, saved = [], time.monotonic()
        if unsaved:
            self.store.add_rows(self.set_name, unsaved)
