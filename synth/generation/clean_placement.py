"""Placement under recipe `clean`: a donor gets the size that its kind has there, and the old object's base."""

import math
from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from synth.data.geometry import length, photo_side, side, towards, whole_pixels
from synth.data.records import Box, Rect
from synth.generation.placement import Floats
from synth.generation.records import Round
from synth.generation.scales import Scales
from synth.generation.scenes import bearer_of
from synth.pairs.records import Signal
from synth.quality.noise import cost_of, noise_of, ramp
from synth.quality.paste_signals import (
    POSE_DOUBT,
    broken_relation,
    buried_share,
    erasure_signal,
    hidden_share,
    lost_contact,
    paste_signals,
)
from synth.quality.records import Donor, Host
from synth.words.lexicon import Entry

Anchors = Sequence[tuple[float, float]]  # the points, as shares across and down, that a paste may share with its slot

HARMLESS = 0.1
MOST_STRETCH = 1.1
LEEWAY = 1.35  # how far a paste may differ from its class's usual size, in order to cover the old object
PLAIN_LENGTH = 0.33  # of the photo's side: a paste grows towards this, so that it is easy to see
MOST_GROWTH = 1.5  # but by at most this factor over its class's usual size
MOST_OF_PHOTO = 0.96
ON_ITS_BASE = [(0.5, 1.0), (0.0, 1.0), (1.0, 1.0)]


class CleanPlacer:
    def __init__(self, novel: Entry, donors: Sequence[Donor], round_: Round, scales: Scales) -> None:
        self.novel, self.donors, self.noise_limit, self.scales = novel.name, donors, round_.noise_limit, scales
        self.swung = "swung" in novel.groups  # and so held by its handle
        self.aspects = np.array([donor.box.rect.width / donor.box.rect.height for donor in donors])
        self.sides = np.array([side(donor.box.rect) for donor in donors])
        self.noise = np.array([round_.estimate(donor.signals) for donor in donors])
        self.costs = np.array([*map(cost_of, self.noise)]) + [0.08 * (not donor.box.segmentation) for donor in donors]
        self.pose_doubts = np.array([POSE_DOUBT * donor.not_upright for donor in donors])
        self.grips = np.array([donor.grip or (np.nan, np.nan) for donor in donors]).reshape(-1, 2)
        self._usual_lengths: dict[Hashable, float | None] = {}

    def misfits(self, host: Host, slot: Rect) -> Floats:
        widths, heights = self._sizes(host, slot, slice(None))
        bare = slot.area - np.minimum(widths, slot.width) * np.minimum(heights, slot.height)
        enlargement = np.sqrt(widths * heights) / self.sides
        unlike = np.abs(np.log(self.aspects * slot.height / slot.width))
        costs = (
            self.costs + bare / photo_side(host.photo) ** 2 + 0.15 * np.maximum(0, enlargement - 1.5) + 0.05 * unlike
        )
        if host.holder is not None:  # prefer a donor that was held from the same side, above or below
            costs += 0.15 * np.nan_to_num(np.abs(self.grips[:, 1] - towards(slot, host.holder.rect)[1]), nan=0.3)
        pose_doubts = self.pose_doubts * host.upright
        costs += pose_doubts
        if self.swung and (bearer := bearer_of(host, slot)):
            costs += 0.3 * (1 - np.nan_to_num(self.grips) @ towards(slot, bearer.rect))
        too_noisy = 1 - (1 - self.noise) * (1 - pose_doubts) * (1 - noise_of(host.signals)) > self.noise_limit
        return np.where(too_noisy, np.inf, costs)

    def _sizes(self, host: Host, slot: Rect, donors: list[int] | slice) -> tuple[Floats, Floats]:
        """The width and height that each of these donors gets in the slot."""
        photo, aspects = host.photo, self.aspects[donors]
        shapes = np.clip(slot.width / slot.height, aspects / MOST_STRETCH, aspects * MOST_STRETCH)
        across, down = np.minimum(1, shapes), np.minimum(1, 1 / shapes)  # as shares of its length
        covering = np.sqrt(1.1 * slot.area / (across * down))
        usual = self._usual_length(host, slot) or covering
        lengths = np.clip(covering, usual / LEEWAY, usual * LEEWAY)
        lengths = np.maximum(lengths, np.minimum(PLAIN_LENGTH * photo_side(photo), MOST_GROWTH * usual))
        headroom = photo.height if bearer_of(host, slot) else slot.y + slot.height
        lengths = np.minimum(lengths, MOST_OF_PHOTO * np.minimum(photo.width / across, headroom / down))
        return lengths * across, lengths * down

    def place(self, host: Host, chosen: Sequence[int]) -> tuple[tuple[Rect, ...], list[Signal]]:
        placed: list[Rect] = []
        for slot, index in zip(host.slots, chosen, strict=True):
            (width,), (height,) = self._sizes(host, slot.rect, [index])
            anchors = self._anchors(slot.rect, bearer_of(host, slot.rect))
            placed.append(_least_harmful(host, slot.rect, float(width), float(height), placed, anchors))
        signals = self._layout_signals(host, placed)
        if usual := self._usual_length(host, host.slots[0].rect):
            ratio = length(placed[0]) / usual
            reason = f"the {self.novel} is {ratio:.1f}× the size that it would have there"
            signals.append(Signal("scale", reason, 0.4 * ramp(abs(math.log(ratio)), math.log(1.55), math.log(2.6))))
        donors = [self.donors[index] for index in chosen]
        signals += paste_signals(host, donors, placed, self.novel)
        return tuple(placed), signals + [signal for donor in donors for signal in donor.signals]

    def _layout_signals(self, host: Host, placed: Sequence[Rect]) -> list[Signal]:
        bare = sum(max(0.0, box.rect.area - sum(map(box.rect.overlap, placed))) for box in host.removed)
        crowding = max(_crowding(rect, placed[:index]) for index, rect in enumerate(placed))
        return [
            erasure_signal(host.photo, host.candidate, bare),
            Signal("crowded", f"two pastes overlap by {crowding:.0%}", 0.7 * ramp(crowding, 0.2, 0.65)),
        ]

    def _anchors(self, slot: Rect, bearer: Box | None) -> list[tuple[float, float]]:
        if bearer is None:
            return ON_ITS_BASE
        across, down = towards(slot, bearer.rect)
        at_the_hand = min(1.0, max(0.0, 0.5 + across)), min(1.0, max(0.0, 0.5 + down))
        return [at_the_hand, (0.5, 0.5)] if self.swung else [(0.5, 0.75), at_the_hand, *ON_ITS_BASE]

    def _usual_length(self, host: Host, slot: Rect) -> float | None:
        if (host.key, slot) not in self._usual_lengths:
            box = next(box for box in host.slots if box.rect == slot)
            self._usual_lengths[host.key, slot] = self.scales.length_at(self.novel, box, host.others, host.photo)
        return self._usual_lengths[host.key, slot]


def _least_harmful(
    host: Host, slot: Rect, width: float, height: float, earlier: Sequence[Rect], anchors: Anchors
) -> Rect:
    """Put the paste at the first anchor, or at another if that does less harm."""
    best, least = slot, np.inf
    for order, rect in enumerate(_positions(host, slot, width, height, anchors)):
        buried = max((buried_share(box, [*earlier, rect], host.slots) for box in host.protected), default=0.0)
        adrift = max((lost_contact(box, slot, rect) for box in (*host.protected, *host.in_front)), default=0.0)
        harm = (
            max(0.0, buried - 0.15)
            + 0.5 * adrift
            + (0.0 if earlier else 0.6 * broken_relation(host, rect))
            + hidden_share(rect, host.in_front)
            + _crowding(rect, earlier)
            + 0.05 * bool(order)
        )
        if harm < least:
            best, least = rect, harm
        if least < HARMLESS:
            break
    return whole_pixels(best, host.photo)


def _positions(host: Host, slot: Rect, width: float, height: float, anchors: Anchors) -> Iterator[Rect]:
    for across, down in anchors:
        x = min(max(0.0, slot.x + across * (slot.width - width)), host.photo.width - width)
        y = min(max(0.0, slot.y + down * (slot.height - height)), host.photo.height - height)
        yield Rect(x, y, width, height)


def _crowding(rect: Rect, others: Sequence[Rect]) -> float:
    return max((rect.overlap(other) / min(rect.area, other.area) for other in others), default=0.0)
