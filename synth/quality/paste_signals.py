"""Signs that a paste spoils its picture or makes a caption false, read from the plan's geometry."""

from collections.abc import Iterator, Sequence

from synth.data.geometry import gap, head_of, length, photo_side, side, surrounds
from synth.data.records import Box, Photo, Rect
from synth.pairs.records import Signal
from synth.quality.donor_signals import TYPICAL_FILL, Shape
from synth.quality.noise import ramp
from synth.quality.records import Donor, Host

POSE_DOUBT = 0.5


def paste_signals(host: Host, donors: Sequence[Donor], placed: Sequence[Rect], novel: str) -> Iterator[Signal]:
    for donor, rect in zip(donors, placed, strict=True):
        yield from fit_signals(host, donor, rect, novel)
    size = max(map(side, placed)) / photo_side(host.photo)
    # A long thin thing is recognised by its length.
    apparent_size = max(max(1.15 * side(rect), 0.85 * length(rect)) for rect in placed)
    yield small_signal(apparent_size / photo_side(host.photo), novel)
    yield Signal("large", f"the {novel} leaves little of the scene", 0.25 * ramp(size, 0.7, 0.95))
    hidden = max(hidden_share(rect, host.in_front) for rect in placed)
    yield Signal("hidden", f"{hidden:.0%} of the {novel} is behind other objects", 0.7 * ramp(hidden, 0.15, 0.6))
    yield from burial_signals(host.protected, placed, host.slots)
    for box in (*host.protected, *host.in_front):
        adrift = lost_contact(box, host.slots[0].rect, placed[0])
        yield Signal("adrift", f"the {box.category} has lost touch with the {novel}", 0.45 * ramp(adrift, 0.5, 1))
    yield Signal(
        "relation",
        f"the {novel} is not held, or not under what a caption has on it",
        0.6 * broken_relation(host, placed[0]),
    )


def fit_signals(host: Host, donor: Donor, rect: Rect, novel: str) -> Iterator[Signal]:
    source = donor.box.rect
    ratio = rect.width / rect.height * source.height / source.width
    stretch, enlargement = max(ratio, 1 / ratio), side(rect) / side(source)
    yield Signal("stretch", f"stretched {stretch:.1f}×", 0.75 * ramp(stretch, 1.2, 3))
    yield Signal("blur", f"enlarged {enlargement:.1f}×", 0.6 * ramp(enlargement, 2, 6))
    if host.upright:
        yield Signal(
            "pose", f"the {novel} may not be seen on its feet, as a caption says", POSE_DOUBT * donor.not_upright
        )


def small_signal(size: float, novel: str) -> Signal:
    """`size` is the paste's share of the photo's side."""
    return Signal("small", f"the {novel} spans {size:.0%} of the photo", 0.95 * ramp(size, 0.21, 0.07))


def broken_relation(host: Host, paste: Rect) -> float:
    """From 0 to 1: how plainly a paste is out of its holder's reach, or no longer under its riders."""
    faults = [0.0]
    if host.holder is not None:
        core = Rect(paste.x + paste.width / 5, paste.y + paste.height / 5, paste.width * 3 / 5, paste.height * 3 / 5)
        faults.append(ramp(gap(core, host.holder.rect) / side(paste), 0.03, 0.35))
    for rider in host.riders:
        rect = rider.rect
        across = min(rect.x + rect.width, paste.x + paste.width) - max(rect.x, paste.x)
        depth = (rect.y + rect.height - paste.y) / paste.height  # where its feet are: 0 at the top, 1 at the bottom
        faults += ramp(across / rect.width, 0.85, 0.4), ramp(depth, 0.1, -0.15)
        faults.append(ramp((rect.y - paste.y) / paste.height, 0.4, 0.8))
    return max(faults)


def burial_signals(protected: Sequence[Box], covers: Sequence[Rect], old: Sequence[Box]) -> Iterator[Signal]:
    for box in protected:
        share = buried_share(box, covers, old)
        yield Signal("buried", f"covers {share:.0%} of the {box.category}", 0.8 * ramp(share, 0.25, 0.8))


def lost_class_signals(named: Sequence[Box], covers: Sequence[Rect]) -> Iterator[Signal]:
    """A caption stays true while some of the people or things that it names still show, so each class counts whole."""
    for category in dict.fromkeys(box.category for box in named):
        rects = [box.rect for box in named if box.category == category]
        covered = sum(min(rect.area, sum(map(rect.overlap, covers))) for rect in rects)
        share = covered / sum(rect.area for rect in rects)
        yield Signal(
            "buried", f"covers {share:.0%} of the {category} that a caption names", 0.7 * ramp(share, 0.4, 0.9)
        )


def buried_share(box: Box, covers: Sequence[Rect], old: Sequence[Box]) -> float:
    """How much of an object is newly lost under `covers`. Losing a person's head counts as losing the person."""
    share = sum(box.rect.overlap(cover) for cover in covers) / box.rect.area
    if box.category == "person":
        head = head_of(box.rect)
        return min(1.0, max(share, sum(head.overlap(cover) for cover in covers) / head.area))
    # What the old object stood on or in was already covered that far.
    before = sum(box.rect.overlap(other.rect) for other in old if surrounds(box.rect, other.rect))
    return min(1.0, max(0.0, share - before / box.rect.area))


def lost_contact(box: Box, slot: Rect, placed: Rect) -> float:
    """How much of its overlap with the old object's box does a cat on a bed, or a man with a bat, lose?"""
    before = box.rect.overlap(slot)
    if before < 0.1 * min(box.rect.area, slot.area):
        return 0.0
    return max(0.0, 1 - box.rect.overlap(placed) / min(before, placed.area))


def hidden_share(rect: Rect, in_front: Sequence[Box]) -> float:
    return min(1.0, TYPICAL_FILL * sum(rect.overlap(box.rect) for box in in_front) / rect.area)


def rider_signal(photo: Photo, candidate: str, rider: Box) -> Signal:
    """Someone seen through the back of a bench is left in pieces when the bench goes."""
    shape = Shape.of(photo, rider)
    hidden = shape.in_pieces * ramp(shape.solidity or 1.0, 0.8, 0.55)
    return Signal("relation", f"the {candidate} hid part of the {rider.category}", 0.5 * hidden)


def leftover_signal(photo: Photo, candidate: str, left: Sequence[Box]) -> Signal:
    """`left` are the candidate's boxes that stay in the picture."""
    size = max((side(box.rect) for box in left), default=0.0) / photo_side(photo)
    return Signal("old-object", f"a {candidate} is still in the picture", 0.7 * ramp(size, 0.03, 0.15))


def erasure_signal(photo: Photo, candidate: str, bare_area: float) -> Signal:
    share = bare_area / (photo.width * photo.height)
    return Signal("erased", f"erasing the {candidate} blurs {share:.0%} of the photo", 0.3 * ramp(share, 0.03, 0.45))
