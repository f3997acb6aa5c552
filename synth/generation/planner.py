"""The order in which hosts and donors are put together.

The order does not depend on K, so a larger K extends a set and a smaller one is its beginning. Hosts wait in a
queue by their cost, and each takes its cheapest donors. Every use raises the cost of a host or donor, which spreads
the use of equally good ones evenly and brings in worse ones only as K grows.
"""

import heapq
import math
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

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
        self.donor_uses = np.zeros(len(donors))
        self.siblings: dict[PhotoId, list[int]] = defaultdict(list)
        for index, donor in enumerate(donors):
            self.siblings[donor.photo.id].append(index)
        self.planned = 0
        # By host photo and candidate: the donors that its first slot has had.
        self.leads: dict[tuple[PhotoId, str], list[int]] = defaultdict(list)
        # By host photo and all donors but one: the donors that have completed that group.
        self.tried: dict[tuple[PhotoId, frozenset[int]], list[int]] = defaultdict(list)

    def plans(self, hosts: Sequence[Host]) -> Iterator[Plan]:
        """Every plan for these hosts, best first. No photo comes twice with the same donors, even in a later call."""
        if not self.donors:
            return
        jitter = (JITTER * self.random.random(len(hosts))).tolist()
        queue = [
            (self.best_first * noise_of(host.signals) + jitter[index], index, 0) for index, host in enumerate(hosts)
        ]
        heapq.heapify(queue)
        waiting: dict[int, Plan] = {}
        while queue:
            _, index, uses = heapq.heappop(queue)
            if index in waiting:
                yield replace(waiting.pop(index), rank=self.planned)
                self.planned, uses = self.planned + 1, uses + 1
                if self._is_spent(hosts[index], uses):
                    continue
            # A host goes back with its next plan made, so that it is queued by that plan's real cost.
            if (upcoming := self._next_plan(hosts[index])) is not None:
                waiting[index] = upcoming
                cost = cost_of(self.round.estimate(upcoming.signals)) if self.best_first else 0.0
                heapq.heappush(queue, (cost + jitter[index] + COST_OF_DOUBLING * math.log2(1 + uses), index, uses))
            elif not uses:
                self.refusals.hosts["no-good-paste"] += 1

    def plan(self, host: Host, chosen: Sequence[int]) -> Plan:
        """`chosen` gives each slot's donor, by its index."""
        donors = tuple(self.donors[donor] for donor in chosen)
        placed, paste_signals = self.placer.place(host, chosen)
        signals = strongest([*host.signals, *paste_signals])
        swaps = [(slot.rect, *donor.key) for slot, donor in zip(host.slots, donors, strict=True)]
        name = pair_id(self.recipe, self.novel, host.photo.id, swaps)
        return Plan(name, 0, self.recipe, self.novel, host, donors, placed, signals, self.round)

    def _is_spent(self, host: Host, uses: int) -> bool:
        """A host with several slots has endless combinations of a few donors, which must not fill a large K."""
        if not self.best_first or not self.round.is_first or uses < MOST_USES:
            return False
        return bool(uses >= np.isfinite(self.placer.misfits(host, host.slots[0].rect)).sum())

    def _next_plan(self, host: Host) -> Plan | None:
        misfits = [self.placer.misfits(host, slot.rect) for slot in host.slots]
        for _ in range(PATIENCE):
            if (chosen := self._choose(host, misfits)) is None:
                return None
            plan = self.plan(host, chosen)
            if self.round.estimate(plan.signals) > self.round.noise_limit:
                self.refusals.pastes[plan.signals[0].kind] += 1
                continue
            for donor in chosen:
                self.donor_uses[self.siblings[self.donors[donor].photo.id]] += SIBLING_SHARE
                self.donor_uses[donor] += 1 - SIBLING_SHARE
            return plan
        return None

    def _choose(self, host: Host, misfits: Sequence[Floats]) -> list[int] | None:
        """The cheapest donors, one for each slot, that this host photo has not yet had together."""
        photo_id, leads = host.photo.id, self.leads[host.photo.id, host.candidate]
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
                for donor in chosen:
                    self.tried[photo_id, frozenset(chosen) - {donor}].append(donor)
                leads.append(chosen[0])
                return chosen
            if not chosen:
                return None
            lead_costs[chosen[0]] = np.inf
