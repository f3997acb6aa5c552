"""Signs that a donor will not be recognised, read from its photo's annotations."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from synth.data.geometry import length, photo_side, side, surrounds, window
from synth.data.masks import mask_of
from synth.data.records import Box, Photo
from synth.pairs.records import Signal
from synth.quality.noise import ramp, strongest

TYPICAL_FILL = 0.6  # the share of its box that an object covers


@dataclass(frozen=True, slots=True)
class Shape:
    """What a donor's box and mask say about its shape."""

    log_aspect: float
    at_frame: float  # how many of its box's sides the photo's edge cuts, from 0 to 4
    bulk: float  # its area, over the square of its length
    solidity: float | None  # its share of its convex hull; None without a mask
    in_pieces: bool = False

    @classmethod
    def of(cls, photo: Photo, box: Box) -> Self:
        rect, reach = box.rect, max(1.5, photo_side(photo) / 150)
        gaps = rect.y, photo.height - rect.y - rect.height, rect.x, photo.width - rect.x - rect.width
        log_aspect = math.log(rect.width / rect.height)
        whole = mask_of(box, photo.width, photo.height)
        if whole is None or not (mask := whole[window(rect, photo)]).any():
            return cls(
                log_aspect, 0.5 * sum(gap < reach for gap in gaps), TYPICAL_FILL * rect.area / length(rect) ** 2, None
            )
        depth = math.ceil(reach)
        edges = mask[:depth].any(0), mask[-depth:].any(0), mask[:, :depth].any(1), mask[:, -depth:].any(1)
        at_frame = sum(float(edge.mean()) for edge, gap in zip(edges, gaps, strict=True) if gap < reach)
        # A cut-out that was trimmed to its object touches every edge, and has lost nothing.
        trimmed = all(gap < reach for gap in gaps) and photo.path.suffix.lower() not in (".jpg", ".jpeg")
        contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        hull = cv2.contourArea(cv2.convexHull(np.concatenate(contours)))
        pieces = [cv2.contourArea(contour) for contour in contours]
        solidity = min(1.0, int(mask.sum()) / max(hull, 1.0))
        bulk = int(mask.sum()) / length(rect) ** 2
        return cls(log_aspect, 0.0 if trimmed else at_frame, bulk, solidity, max(pieces) < 0.95 * sum(pieces))


@dataclass(frozen=True, slots=True)
class UsualShape:
    """The shape of a class, learned from its donors, so that no class needs rules of its own."""

    log_aspect: float
    spread: float
    bulk: float
    solidity: float

    @classmethod
    def of(cls, shapes: Sequence[Shape]) -> Self:
        aspects = np.array([shape.log_aspect for shape in shapes])
        solidities = [shape.solidity for shape in shapes if shape.solidity is not None]
        middle = float(np.median(aspects))
        spread = max(0.3, 1.48 * float(np.median(np.abs(aspects - middle))))
        bulk = float(np.median([shape.bulk for shape in shapes]))
        return cls(middle, spread, bulk, float(np.quantile(solidities, 0.7)) if solidities else 1.0)


def donor_signals(box: Box, neighbours: Sequence[Box], shape: Shape, usual: UsualShape) -> tuple[Signal, ...]:
    """`neighbours` are all the boxes of the donor's photo."""
    rect = box.rect
    oddness = abs(shape.log_aspect - usual.log_aspect) / usual.spread
    largest = max(other.rect.area for other in (box, *neighbours) if other.category == box.category and not other.crowd)
    signals = [
        Signal("donor-small", f"the donor is {side(rect):.0f} pixels across", 0.6 * ramp(side(rect), 64, 20)),
        Signal("donor-cut", "the donor runs off its photo", 0.55 * ramp(shape.at_frame, 0.08, 1.1)),
        Signal("donor-shape", f"the donor has an odd shape for a {box.category}", 0.5 * ramp(oddness, 1.2, 3)),
        Signal("donor-minor", "the donor is in its photo's background", 0.3 * ramp(rect.area / largest, 0.5, 0.1)),
    ]
    covered = _covered_share(box, neighbours)
    # A mask leaves out what is in front, and its own shape says how much that is.
    weight = 0.7 if shape.solidity is None else 0.15
    signals.append(
        Signal("donor-hidden", f"other objects overlap {covered:.0%} of the donor", weight * ramp(covered, 0.1, 0.7))
    )
    if shape.solidity is None:
        behind = max((other.rect.overlap(rect) for other in neighbours if other.category == "person"), default=0.0)
        share = behind / rect.area * (box.category != "person")
        signals.append(Signal("donor-company", "part of a person comes with the donor", 0.2 * ramp(share, 0.6, 1)))
    else:
        whole = shape.solidity / usual.solidity
        # The gaps of a mask in one piece may be only those between its legs.
        kind, verb = ("donor-broken", "are") if shape.in_pieces else ("donor-gaps", "may be")
        signals.append(Signal(kind, f"parts of the donor {verb} missing", 0.7 * ramp(whole, 0.93, 0.6)))
    return strongest(signals)


def not_upright(shape: Shape, usual: UsualShape) -> float:
    """An animal that runs off its photo may show no legs, and one much wider than the others may be lying down."""
    return max(ramp(shape.at_frame, 0.1, 0.45), ramp((shape.log_aspect - usual.log_aspect) / usual.spread, 1.2, 1.8))


def slimness(shape: Shape, usual: UsualShape) -> float:
    """A paste is sized by its length, so little shows of a donor that is seen from its edge."""
    return ramp(shape.bulk / usual.bulk, 0.8, 0.45)


def _covered_share(box: Box, neighbours: Sequence[Box]) -> float:
    clear = 1.0
    for other in neighbours:
        holds_it = other.category != "person" and surrounds(other.rect, box.rect)
        if other != box and not other.crowd and not holds_it:
            # A much larger neighbour is more often behind the donor than in front of it.
            in_front = 1.0 if other.rect.area < 2 * box.rect.area else 0.15
            clear *= 1 - in_front * min(1.0, other.rect.overlap(box.rect) / box.rect.area)
    return 1 - clear
