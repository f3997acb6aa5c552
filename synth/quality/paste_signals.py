"""Signs that a paste spoils its picture or makes a caption false, read from the plan's geometry."""

from collections.abc import Iterator, Sequence

from synth.data.records import Box, Photo, Rect
from synth.generation.geometry import head_of, photo_side, side, surrounds
from synth.generation.records import Donor, Host
from synth.pairs.records import Signal
from synth.quality.noise import ramp

TYPICAL_FILL = 0.6  # the share of its box that an object covers


def paste_signals(host: Host, donors: Sequence[Donor], placed: Sequence[Rect], novel: str) -> Iterator[Signal]:
    for donor, rect in zip(donors, placed, strict=True):
        source = donor.box.rect
        ratio = rect.width / rect.height * source.height / source.width
        stretch, enlargement = max(ratio, 1 / ratio), side(rect) / side(source)
        yield Signal("stretch", f"stretched {stretch:.1f}×", 0.3 * ramp(stretch, 1.4, 3))
        yield Signal("blur", f"enlarged {enlargement:.1f}×", 0.6 * ramp(enlargement, 2, 6))
    size = max(map(side, placed)) / photo_side(host.photo)
    yield Signal("small", f"the {novel} spans {size:.0%} of the photo", 0.95 * ramp(size, 0.21, 0.07))
    hidden = max(hidden_share(rect, host.in_front) for rect in placed)
    yield Signal("hidden", f"{hidden:.0%} of the {novel} is behind other objects", 0.7 * ramp(hidden, 0.15, 0.6))
    yield from burial_signals(host.guarded, placed, host.slots)
    for box in (*host.guarded, *host.in_front):
        adrift = lost_contact(box, host.slots[0].rect, placed[0])
        yield Signal("adrift", f"the {box.category} has lost touch with the {novel}", 0.45 * ramp(adrift, 0.5, 1))


def burial_signals(guarded: Sequence[Box], covers: Sequence[Rect], old: Sequence[Box]) -> Iterator[Signal]:
    for box in guarded:
        share = buried_share(box, covers, old)
        yield Signal("buried", f"covers {share:.0%} of the {box.category}", 0.8 * ramp(share, 0.25, 0.8))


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


def leftover_signal(photo: Photo, candidate: str, left: Sequence[Box]) -> Signal:
    """`left` are the candidate's boxes that stay in the picture."""
    size = max((side(box.rect) for box in left), default=0.0) / photo_side(photo)
    return Signal("old-object", f"a {candidate} is still in the picture", 0.7 * ramp(size, 0.03, 0.15))


def erasure_signal(photo: Photo, candidate: str, bare_area: float) -> Signal:
    share = bare_area / (photo.width * photo.height)
    return Signal("erased", f"erasing the {candidate} blurs {share:.0%} of the photo", 0.3 * ramp(share, 0.03, 0.45))
