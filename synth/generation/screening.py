"""Gets the judge's verdict on each plan, and shows it as few pictures as will do.

It sees an object's first pairs one by one. After those it sees a picture only for the sake of a host or donor that is
new, or whose rating is too uncertain. So its work grows with the hosts and donors, and not with K.

A verdict depends only on the plans before it, and never on the workers or on what an earlier run stored.
"""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import replace

from synth.generation.painter import Painter, Unreadable
from synth.generation.records import Plan, Round
from synth.quality.judge import Judge, Opinion, donor_noise
from synth.quality.noise import noise_of
from synth.quality.ratings import CLOSE_UP_SPREAD, SCENE_SPREAD, Ratings
from synth.quality.records import Donor

MOST_LOOKS = 2  # a rating that rests on as many is final, once the first pairs are made
DONOR_LEEWAY = 0.15  # a donor's rating will do if its error moves the donor's noise score by less
MOST_FAILURES = 2  # among the first pairs: a host with as many is given up for the first round


class Screen:
    def __init__(self, judge: Judge, painter: Painter, prepared: Callable[[Plan], Plan], judge_each: int) -> None:
        """`prepared` makes a plan ready to be painted. The judge sees every pair until it has accepted `judge_each`."""
        self._judge, self._painter, self._prepared, self._left_to_see = judge, painter, prepared, judge_each
        self._hosts, self._donors = Ratings(SCENE_SPREAD), Ratings(CLOSE_UP_SPREAD)
        self._failures: Counter[Hashable] = Counter()
        self._donor_noises: dict[Hashable, float] = {}

    def donor_noise(self, donor: Donor) -> float:
        """By all that the judge has seen of it so far."""
        if (key := donor.key) not in self._donor_noises:
            self._donor_noises[key] = donor_noise(donor, self._close(donor))
        return self._donor_noises[key]

    def judged(self, plan: Plan, round_: Round) -> Plan | None:
        """With the judge's signals and without the captions that it doubts, or None if the pair is too noisy."""
        in_full, slots = self._left_to_see > 0, [*range(len(plan.donors))]
        if round_.is_first and self._failures[plan.host.key] >= MOST_FAILURES:
            return None
        if not (in_full and round_.is_first) and not self._passes(plan, round_, host_errors=1, donor_errors=1):
            return None
        if not in_full:
            slots = [slot for slot in slots if self._donor_in_doubt(plan.donors[slot])]
        scene = in_full or self._host_in_doubt(plan, round_)
        opinion = self._look(plan, scene, slots) if scene or slots else self._rated(plan)
        if isinstance(opinion, Unreadable):
            return plan  # painting reports it
        judged = self._with_opinion(plan, opinion)
        if noise_of(judged.signals) > round_.judged_limit:
            self._failures[plan.host.key] += in_full
            return None
        self._left_to_see -= 1
        return judged

    def _host_in_doubt(self, plan: Plan, round_: Round) -> bool:
        """It is new, or the error of its rating could turn this verdict."""
        looks = self._hosts.looks(plan.host.key)
        return not looks or (looks < MOST_LOOKS and self._passes(plan, round_, 1) != self._passes(plan, round_, -1))

    def _donor_in_doubt(self, donor: Donor) -> bool:
        if (looks := self._donors.looks(donor.key)) >= MOST_LOOKS:
            return False
        worst, best = (donor_noise(donor, self._close(donor, errors)) for errors in (-1, 1))
        return not looks or worst - best > DONOR_LEEWAY

    def _look(self, plan: Plan, scene: bool, slots: list[int]) -> Opinion | Unreadable:
        """At the whole picture if `scene`, and at these pastes. The rest of the opinion comes from the ratings."""
        plan = self._prepared(plan)
        if isinstance(picture := self._painter.picture(plan), Unreadable):
            return picture
        pastes, captions = [plan.placed[slot] for slot in slots], plan.host.captions if scene else ()
        whole, seen = self._judge.look(picture, pastes, plan.novel, plan.host.candidate, captions)
        closes = [*map(self._close, plan.donors)]
        for slot, close in zip(slots, seen, strict=True):
            closes[slot] = close
            self._donors.add(plan.donors[slot].key, [close])
            self._donor_noises.pop(plan.donors[slot].key, None)
        if not scene:
            return self._rated(plan)._replace(close=min(closes))
        self._hosts.add(plan.host.key, whole)
        return Opinion(whole, min(closes))

    def _close(self, donor: Donor, errors: float = 0) -> float:
        return self._donors.mean(donor.key, 1, errors)[0]

    def _rated(self, plan: Plan, host_errors: float = 0, donor_errors: float = 0) -> Opinion:
        """The opinion that the ratings predict, each raised by so many standard errors."""
        scene = self._hosts.mean(plan.host.key, 1 + len(plan.host.captions), host_errors)
        return Opinion(scene, min(self._close(donor, donor_errors) for donor in plan.donors), estimated=True)

    def _passes(self, plan: Plan, round_: Round, host_errors: float, donor_errors: float = 0) -> bool:
        judged = self._with_opinion(plan, self._rated(plan, host_errors, donor_errors))
        return noise_of(judged.signals) <= round_.judged_limit

    def _with_opinion(self, plan: Plan, opinion: Opinion) -> Plan:
        captions, opinion = opinion.pruned(plan.host.captions)
        signals = self._judge.with_doubts(plan.signals, opinion, plan.novel, plan.host.candidate, captions)
        return replace(plan, captions=captions, signals=signals)
