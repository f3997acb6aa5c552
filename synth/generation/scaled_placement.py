"""Version 2 of `clean`: a donor gets the size that its kind has there, and stands where the old object stood."""

import math
from collections.abc import Sequence

import numpy as np

from synth.data.geometry import length, photo_side, side, towards
from synth.data.records import Box, Rect
from synth.generation.placement import CleanPlacer, Floats, least_harmful
from synth.generation.records import Round
from synth.generation.scales import Scales
from synth.generation.scenes import bearer_of
from synth.pairs.records import Signal
from synth.quality.noise import ramp
from synth.quality.records import Donor, Host

MOST_STRETCH = 1.1
LEEWAY = 1.35  # things of a kind differ in size by so much, which lets a paste cover the old object
PLAIN_LENGTH = 0.33  # of the photo's side: a paste grows towards this, to be plain to see
MOST_GROWTH = 1.5  # but no further beyond its kind's size
MOST_OF_PHOTO = 0.96
ON_ITS_BASE = [(0.5, 1.0), (0.0, 1.0), (1.0, 1.0)]


class ScaledPlacer(CleanPlacer):
    def __init__(self, novel: str, donors: Sequence[Donor], round_: Round, scales: Scales, swung: bool) -> None:
        """What is `swung` is held by its handle."""
        super().__init__(donors, round_)
        self.novel, self.scales, self.swung = novel, scales, swung
        self.grips = np.array([donor.grip or (0.0, 0.0) for donor in donors]).reshape(-1, 2)

    def misfits(self, host: Host, slot: Rect) -> Floats:
        costs = super().misfits(host, slot)
        if self.swung and (bearer := bearer_of(host, slot)):
            costs += 0.3 * (1 - self.grips @ towards(slot, bearer.rect))
        return costs

    def sizes(self, host: Host, slot: Rect, donors: list[int] | slice, growth: float = 1.0) -> tuple[Floats, Floats]:
        photo, aspects = host.photo, self.aspects[donors]
        shapes = np.clip(slot.width / slot.height, aspects / MOST_STRETCH, aspects * MOST_STRETCH)
        across, down = np.minimum(1, shapes), np.minimum(1, 1 / shapes)  # as shares of its length
        covering = np.sqrt(1.1 * slot.area / (across * down))
        natural = self._natural_length(host, slot) or covering
        lengths = np.clip(covering, natural / LEEWAY, natural * LEEWAY)
        lengths = np.maximum(lengths, np.minimum(PLAIN_LENGTH * photo_side(photo), MOST_GROWTH * natural))
        headroom = photo.height if bearer_of(host, slot) else slot.y + slot.height
        lengths = np.minimum(lengths, MOST_OF_PHOTO * np.minimum(photo.width / across, headroom / down))
        return lengths * across, lengths * down

    def place(self, host: Host, chosen: Sequence[int]) -> tuple[tuple[Rect, ...], list[Signal]]:
        placed: list[Rect] = []
        for slot, index in zip(host.slots, chosen, strict=True):
            (width,), (height,) = self.sizes(host, slot.rect, [index])
            anchors = self._anchors(slot.rect, bearer_of(host, slot.rect))
            placed.append(least_harmful(host, slot.rect, float(width), float(height), placed, anchors)[0])
        signals = self.layout_signals(host, placed)
        if natural := self._natural_length(host, host.slots[0].rect):
            ratio = length(placed[0]) / natural
            reason = f"the {self.novel} is {ratio:.1f}× the size that it would have there"
            signals.append(Signal("scale", reason, 0.4 * ramp(abs(math.log(ratio)), math.log(1.55), math.log(2.6))))
        return tuple(placed), signals

    def apparent_size(self, rect: Rect) -> float:
        """A long thin thing is known by its length."""
        return max(1.15 * side(rect), 0.85 * length(rect))

    def _anchors(self, slot: Rect, bearer: Box | None) -> list[tuple[float, float]]:
        if bearer is None:
            return ON_ITS_BASE
        across, down = towards(slot, bearer.rect)
        at_the_hand = min(1.0, max(0.0, 0.5 + across)), min(1.0, max(0.0, 0.5 + down))
        return [at_the_hand, (0.5, 0.5)] if self.swung else [(0.5, 0.75), at_the_hand, *ON_ITS_BASE]

    def _natural_length(self, host: Host, slot: Rect) -> float | None:
        box = next(box for box in host.slots if box.rect == slot)
        return self.scales.length_at(self.novel, box, host.others, host.photo)
