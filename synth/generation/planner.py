"""The order in which hosts and donors are put together.

The order does not depend on K, so a larger K extends a set and a smaller one is its beginning. Hosts wait in a
queue by their cost, and each takes its cheapest donors. Every use raises the cost of a host or donor, which spreads
the use of equally good ones evenly and brings in worse ones only as K grows.
"""

import heapq
import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from synth.data.geometry import photo_side, side
from synth.data.records import PhotoId
from synth.generation.placement import Floats, Placer
from synth.generation.records import Plan, Refusals, Round
from synth.pairs.records import pair_id
from synth.quality.noise import cost_of, noise_of, strongest
from synth.quality.records import Donor, Host
from synth.settings import GenerateSettings

COST_OF_DOUBLING = 0.13  # the cost, in units of noise, of using a host or donor twice as often
COST_OF_LEADING_AGAIN = 1.0  # of putting the same donor into a host's first slot again
SIBLING_SHARE = 0.3  # of a use, which also counts against the other donors of the same photo
JITTER = 0.04  # the most random jitter that is added to a cost
MOST_USES = 16  # of a host in the first round, unless more donors than that suit it
PATIENCE = 25  # a host is given up after this many noisy plans in a row
# In the second round, a donor that is in a twentieth of the pairs is taken again only when nothing else is left. The
# order must not depend on K, so up to the paper's K that share is counted of 2,400.
MANY_USES, PAIRS_PER_USE = 120, 20
COST_OF_OVERUSE = 10.0
# It orders plans mostly by their donors, since most doubts about a host prove unfounded. A doubtful donor is
# recognised where it is large, so its weight goes by the paste's share of the photo's side.
WEIGHT_BESIDE_DONORS = 0.3
DONOR_WEIGHTS = {0.18: 1.5, 0.4: 1.0}
LATE_COST_OF_DOUBLING = 0.03  # of a host's uses, in that round


class Planner:
    def __init__(
        self,
        settings: GenerateSettings,
        novel: str,
        donors: Sequence[Donor],
        placer: Placer,
        round_: Round,
        refusals: Refusals,
    ) -> None:
        self.recipe, self.novel, self.donors, self.refusals = settings.recipe, novel, donors, refusals
        self.placer, self.round = placer, round_
        self.best_first = settings.recipe == "clean"  # recipe `paper` takes hosts and donors at random
        self.random = np.random.default_rng(zlib.crc32(f"{settings.seed} {novel}".encode()))
        self.donor_uses = np.zeros(len(donors))  # with a share of its siblings' uses
        self.own_uses = np.zeros(len(donors))  # without those, and without the plans that were withdrawn
        self.siblings: dict[PhotoId, list[int]] = defaultdict(list)
        for index, donor in enumerate(donors):
            self.siblings[donor.photo.id].append(index)
        self.planned = 0
        self.accepted: list[tuple[Host, list[int]]] = []
        self.host_uses: Counter[tuple[PhotoId, str]] = Counter()
        # By host photo and candidate: the donors that its first slot has had.
        self.leads: dict[tuple[PhotoId, str], list[int]] = defaultdict(list)
        # By host photo and all donors but one: the donors that have completed that group.
        self.tried: dict[tuple[PhotoId, frozenset[int]], list[int]] = defaultdict(list)

    def follow(self, earlier: "Planner") -> None:
        """Go on from an earlier round, with whose donors this one's begin. What it withdrew may come again."""
        self.planned, self.accepted = earlier.planned, [*earlier.accepted]
        for host, chosen in self.accepted:
            self._note_tried(host, chosen)
            self._note_used(chosen)
            self.host_uses[host.key] += 1

    def withdraw(self) -> None:
        """The judge has refused the last plan, which so does not count towards its donors' shares."""
        _, chosen = self.accepted.pop()
        self.own_uses[chosen] -= 1

    def plans(self, hosts: Sequence[Host]) -> Iterator[Plan]:
        """Every plan for these hosts, best first. No photo comes twice with the same donors, even in a later call."""
        if not self.donors:
            return
        jitter = (JITTER * self.random.random(len(hosts))).tolist()
        queue = [(self.best_first * noise_of(host.signals) + jitter[index], index) for index, host in enumerate(hosts)]
        heapq.heapify(queue)
        waiting: dict[int, tuple[Plan, list[int]]] = {}
        doubling = COST_OF_DOUBLING if self.round.is_first else LATE_COST_OF_DOUBLING
        while queue:
            _, index = heapq.heappop(queue)
            host = hosts[index]
            if index in waiting:
                plan, chosen = waiting.pop(index)
                self.accepted.append((host, chosen))
                yield replace(plan, rank=self.planned)
                self.planned += 1
                self.host_uses[host.key] += 1
                if self._is_spent(host):
                    continue
            uses = self.host_uses[host.key]
            # A host goes back with its next plan made, so that it is queued by that plan's real cost.
            if upcoming := self._next_plan(host):
                waiting[index], cost = upcoming, self._cost(*upcoming)
                self._note_used(upcoming[1])
                heapq.heappush(queue, (cost + jitter[index] + doubling * math.log2(1 + uses), index))
            elif not uses:
                self.refusals.hosts["no-good-paste"] += 1

    def plan(self, host: Host, chosen: Sequence[int]) -> Plan:
        """`chosen` gives each slot's donor, by its index."""
        donors = tuple(self.donors[donor] for donor in chosen)
        placed, paste_signals = self.placer.place(host, chosen)
        signals = strongest([*host.signals, *paste_signals])
        swaps = [(slot.rect, *donor.key) for slot, donor in zip(host.slots, donors, strict=True)]
        name = pair_id(self.recipe, self.novel, host.photo.id, swaps)
        return Plan(name, 0, self.recipe, self.novel, host, donors, placed, host.captions, signals)

    def _is_spent(self, host: Host) -> bool:
        """A host with several slots has endless combinations of a few donors, which must not fill a large K."""
        uses = self.host_uses[host.key]
        if not self.best_first or not self.round.is_first or uses < MOST_USES:
            return False
        return bool(uses >= np.isfinite(self.placer.misfits(host, host.slots[0].rect)).sum())

    def _next_plan(self, host: Host) -> tuple[Plan, list[int]] | None:
        misfits = [self.placer.misfits(host, slot.rect) for slot in host.slots]
        if not self.round.is_first:
            costs = np.array([cost_of(self.round.donor_noise(donor)) for donor in self.donors])
            misfits = [misfit + costs + self._overuse() for misfit in misfits]
        for _ in range(PATIENCE):
            if (chosen := self._choose(host, misfits)) is None:
                return None
            plan = self.plan(host, chosen)
            if self.round.estimate(plan.signals) <= self.round.noise_limit:
                return plan, chosen
            self.refusals.pastes[plan.signals[0].kind] += 1
        return None

    def _cost(self, plan: Plan, chosen: Sequence[int]) -> float:
        if self.round.is_first:
            return self.best_first * cost_of(noise_of(plan.signals))
        sizes = [side(rect) / photo_side(plan.host.photo) for rect in plan.placed]
        weights = np.interp(sizes, [*DONOR_WEIGHTS], [*DONOR_WEIGHTS.values()])
        of_donors = weights * [cost_of(self.round.donor_noise(donor)) for donor in plan.donors]
        own = [signal for donor in plan.donors for signal in donor.signals]
        of_the_rest = noise_of(signal for signal in plan.signals if signal not in own)
        return float(of_donors.max() + WEIGHT_BESIDE_DONORS * of_the_rest + self._overuse()[chosen].max())

    def _overuse(self) -> Floats:
        return np.where(self.own_uses >= max(MANY_USES, len(self.accepted) // PAIRS_PER_USE), COST_OF_OVERUSE, 0.0)

    def _note_used(self, chosen: Sequence[int]) -> None:
        for donor in chosen:
            self.donor_uses[self.siblings[self.donors[donor].photo.id]] += SIBLING_SHARE
            self.donor_uses[donor] += 1 - SIBLING_SHARE
            self.own_uses[donor] += 1

    def _note_tried(self, host: Host, chosen: Sequence[int]) -> None:
        for donor in chosen:
            self.tried[host.photo.id, frozenset(chosen) - {donor}].append(donor)
        self.leads[host.key].append(chosen[0])

    def _choose(self, host: Host, misfits: Sequence[Floats]) -> list[int] | None:
        """The cheapest donors, one for each slot, that this host photo has not yet had together."""
        photo_id, leads = host.photo.id, self.leads[host.key]
        shared = COST_OF_DOUBLING * np.log2(1 + self.donor_uses) + JITTER * self.random.random(len(self.donors))
        led = np.bincount(np.array(leads, dtype=np.intp), minlength=len(self.donors))
        lead_costs = misfits[0] + shared + COST_OF_LEADING_AGAIN * led
        while True:
            chosen: list[int] = []
            for slot, misfit in enumerate(misfits):
                costs = misfit + shared if slot else lead_costs.copy()
                costs[chosen] = np.inf
                if slot == len(misfits) - 1:
                    costs[self.tried.get((photo_id, frozenset(chosen)), [])] = np.inf
                best = int(costs.argmin())
                if np.isinf(costs[best]):
                    break
                chosen.append(best)
            if len(chosen) == len(misfits):
                self._note_tried(host, chosen)
                return chosen
            if not chosen:
                return None
            lead_costs[chosen[0]] = np.inf
