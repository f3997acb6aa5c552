"""How well donors fit a host's boxes, and where each one goes."""

import math
from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from synth.data.geometry import photo_side, side, towards, whole_pixels
from synth.data.records import Rect
from synth.generation.records import Round
from synth.pairs.records import Signal
from synth.quality.noise import cost_of, noise_of, ramp
from synth.quality.paper_weights import plainest_paste_signals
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

Floats = NDArray[np.float64]
Anchors = Sequence[tuple[float, float]]  # the points, as shares across and down, that a paste may share with its slot

MOST_PAPER_STRETCH = 3.0
MOST_CLEAN_STRETCH = 1.2
MOST_ENLARGEMENT = 2.6  # of a donor, unless it would be too small
MOST_OVERHANG = 1.3  # how much wider or taller than its slot a paste may be, unless it would be too small
# A paste spans at least this much of the photo's side, to be plain when the photo is shrunk to 224 pixels.
SMALLEST_PASTE = 0.27
LONGEST_ENLARGED_PASTE = 0.46
# Where that does no harm, it grows towards the size that its kind has in photos, up to this much of the side.
ROOMY_PASTE = 0.38
HARMLESS = 0.1
ANCHORS = [(across, down) for down in (0.5, 1.0, 0.0) for across in (0.5, 0.0, 1.0)]


class Placer(Protocol):
    def cost(self, host: Host) -> float:
        """How much later than a faultless host this one should be used."""

    def misfits(self, host: Host, slot: Rect) -> Floats:
        """The same for every donor in one slot; infinite where the donor must not go there."""

    def place(self, host: Host, chosen: Sequence[int]) -> tuple[tuple[Rect, ...], list[Signal]]:
        """Where the chosen donors go, one for each slot, and what is wrong with that."""

    def doubts(self, host: Host, donors: Sequence[Donor], placed: Sequence[Rect], novel: str) -> list[Signal]:
        """Those about the donors, and about how they show."""


class PaperPlacer:
    """Any donor of a like shape is resized into the box."""

    def __init__(self, donors: Sequence[Donor]) -> None:
        self.log_aspects = np.log([donor.box.rect.width / donor.box.rect.height for donor in donors])

    def cost(self, host: Host) -> float:
        return 0.0

    def misfits(self, host: Host, slot: Rect) -> Floats:
        return np.where(self.alike(slot), 0.0, np.inf)

    def alike(self, slot: Rect) -> NDArray[np.bool_]:
        stretches: Floats = np.abs(self.log_aspects - np.log(slot.width / slot.height))
        return stretches <= math.log(MOST_PAPER_STRETCH)

    def place(self, host: Host, chosen: Sequence[int]) -> tuple[tuple[Rect, ...], list[Signal]]:
        return tuple(whole_pixels(slot.rect, host.photo) for slot in host.slots), []

    def doubts(self, host: Host, donors: Sequence[Donor], placed: Sequence[Rect], novel: str) -> list[Signal]:
        return plainest_paste_signals(host, donors, placed, novel)


class CleanPlacer:
    """A donor keeps its shape, covers as much of the box as it can, and grows until it is plain to see."""

    def __init__(self, donors: Sequence[Donor], round_: Round) -> None:
        max_noise = round_.noise_limit
        self.aspects = np.array([donor.box.rect.width / donor.box.rect.height for donor in donors])
        self.sides = np.array([side(donor.box.rect) for donor in donors])
        self.noise = np.array([round_.estimate(donor.signals) for donor in donors])
        self.costs = np.array(
            [cost_of(round_.estimate(donor.signals)) + 0.08 * (not donor.box.segmentation) for donor in donors]
        )
        self.max_noise = max_noise
        self.pose_doubts = np.array([POSE_DOUBT * donor.off_its_feet for donor in donors])
        self.grips_down = np.array([donor.grip[1] if donor.grip else np.nan for donor in donors])
        spans = [
            side(donor.box.rect) / photo_side(donor.photo) for donor in donors if noise_of(donor.signals) < max_noise
        ]
        self.growth = min(ROOMY_PASTE, float(np.median(spans or [0]))) / SMALLEST_PASTE

    def cost(self, host: Host) -> float:
        return noise_of(host.signals)

    def misfits(self, host: Host, slot: Rect) -> Floats:
        widths, heights = self.sizes(host, slot, slice(None))
        bare = slot.area - np.minimum(widths, slot.width) * np.minimum(heights, slot.height)
        enlargement = np.sqrt(widths * heights) / self.sides
        unlike = np.abs(np.log(self.aspects * slot.height / slot.width))
        costs = (
            self.costs + bare / photo_side(host.photo) ** 2 + 0.15 * np.maximum(0, enlargement - 1.5) + 0.05 * unlike
        )
        if host.holder is not None:  # a flip can turn a handle left or right, but not up or down
            costs += 0.15 * np.nan_to_num(np.abs(self.grips_down - towards(slot, host.holder.rect)[1]), nan=0.3)
        pose_doubts = self.pose_doubts * host.upright
        hopeless = 1 - (1 - self.noise) * (1 - pose_doubts) * (1 - self.cost(host)) > self.max_noise
        return np.where(hopeless, np.inf, costs + pose_doubts)

    def place(self, host: Host, chosen: Sequence[int]) -> tuple[tuple[Rect, ...], list[Signal]]:
        placed: list[Rect] = []
        for slot, index in zip(host.slots, chosen, strict=True):
            for growth in (self.growth, 1.0) if self.growth > 1 and len(host.slots) == 1 else (1.0,):
                (width,), (height,) = self.sizes(host, slot.rect, [index], growth)
                rect, harm = least_harmful(host, slot.rect, float(width), float(height), placed, ANCHORS)
                if harm < HARMLESS:
                    break
            placed.append(rect)
        return tuple(placed), self.layout_signals(host, placed)

    def doubts(self, host: Host, donors: Sequence[Donor], placed: Sequence[Rect], novel: str) -> list[Signal]:
        own = (signal for donor in donors for signal in donor.signals)
        return [*paste_signals(host, donors, placed, novel, self.apparent_size), *own]

    def sizes(self, host: Host, slot: Rect, donors: list[int] | slice, growth: float = 1.0) -> tuple[Floats, Floats]:
        return _sizes(host, slot, self.aspects[donors], self.sides[donors], growth)

    def apparent_size(self, rect: Rect) -> float:
        return side(rect)

    def layout_signals(self, host: Host, placed: Sequence[Rect]) -> list[Signal]:
        bare = sum(max(0.0, box.rect.area - sum(map(box.rect.overlap, placed))) for box in host.removed)
        crowding = max(_crowding(rect, placed[:index]) for index, rect in enumerate(placed))
        return [
            erasure_signal(host.photo, host.candidate, bare),
            Signal("crowded", f"two pastes overlap by {crowding:.0%}", 0.7 * ramp(crowding, 0.2, 0.65)),
        ]


def _sizes(host: Host, slot: Rect, aspects: Floats, donor_sides: Floats, growth: float = 1.0) -> tuple[Floats, Floats]:
    """The width and height that donors of these shapes get in `slot`."""
    photo = host.photo
    shapes = np.clip(slot.width / slot.height, aspects / MOST_CLEAN_STRETCH, aspects * MOST_CLEAN_STRETCH)
    wide = np.sqrt(shapes)  # a paste of side s is s * wide across and s / wide down
    fitting = np.minimum(1.05 * side(slot), MOST_OVERHANG * np.minimum(slot.width / wide, slot.height * wide))
    fitting = np.minimum(fitting, MOST_ENLARGEMENT * donor_sides)
    span = max(photo_side(photo), 0.8 * max(photo.width, photo.height))  # a narrow photo is shrunk by its length
    plain = span * np.minimum(SMALLEST_PASTE, LONGEST_ENLARGED_PASTE * np.minimum(wide, 1 / wide))
    if len(host.slots) > 1:
        plain *= 0.9
    plain = np.maximum(plain, np.minimum(growth * plain, 2 * donor_sides))
    sides = np.minimum(np.maximum(fitting, plain), np.minimum(photo.width / wide, photo.height * wide))
    return sides * wide, sides / wide


def least_harmful(
    host: Host, slot: Rect, width: float, height: float, earlier: Sequence[Rect], anchors: Anchors
) -> tuple[Rect, float]:
    """Put the paste at the first anchor, or at another if that does less harm. Also return the harm."""
    best, least = slot, np.inf
    for order, rect in enumerate(_positions(host, slot, width, height, anchors)):
        buried = max((buried_share(box, [*earlier, rect], host.slots) for box in host.guarded), default=0.0)
        adrift = max((lost_contact(box, slot, rect) for box in (*host.guarded, *host.in_front)), default=0.0)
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
    return whole_pixels(best, host.photo), least


def _positions(host: Host, slot: Rect, width: float, height: float, anchors: Anchors) -> Iterator[Rect]:
    for across, down in anchors:
        x = min(max(0.0, slot.x + across * (slot.width - width)), host.photo.width - width)
        y = min(max(0.0, slot.y + down * (slot.height - height)), host.photo.height - height)
        yield Rect(x, y, width, height)


def _crowding(rect: Rect, others: Sequence[Rect]) -> float:
    return max((rect.overlap(other) / min(rect.area, other.area) for other in others), default=0.0)
