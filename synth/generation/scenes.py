"""The other objects in a host photo, and how they relate to the boxes that are replaced (the slots)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from synth.data.geometry import gap, photo_side, side, surrounds
from synth.data.records import Box, Photo, Rect
from synth.generation.host_captions import HostCaption
from synth.pairs.records import Signal
from synth.quality.noise import ramp
from synth.quality.records import Host

SMALLEST_SLOT = 0.035  # of the photo's side
NOTICEABLE = 0.15  # of the photo's side: an object this large matters even if no caption names it


@dataclass(frozen=True, slots=True)
class Scene:
    photo: Photo
    candidate: str
    old: list[Box]  # the candidate's boxes, largest first
    usable: list[Box]  # those that are neither crowds nor tiny
    rest: list[Box]
    animals: list[Box]  # among the rest


def doubts_about_erasing(scene: Scene, slots: Sequence[Box], protected: Sequence[Box]) -> Iterator[Signal]:
    spare = max((box.rect.area for box in scene.old if box not in slots), default=0.0) / slots[-1].rect.area
    yield Signal("wrong-box", f"the captions may mean a {scene.candidate} that is erased", 0.3 * ramp(spare, 0.25, 0.8))
    for box in scene.rest:
        if surrounds(slots[0].rect, box.rect):
            size = side(box.rect) / photo_side(scene.photo)
            if box not in protected and size > NOTICEABLE:
                yield Signal("buried", f"covers a {box.category}, which a caption may name in other words", 0.3)
            elif box in protected and size < NOTICEABLE:
                yield Signal("adrift", f"a small {box.category} is left in the middle of the paste", 0.25)


def protected_in(scene: Scene, captions: Sequence[HostCaption]) -> list[Box]:
    """Noticeable people, whoever holds the old object, and the main objects of each class that a caption names.

    Animals count as named, since captions have many words for them: a bird is a "chicken" or a "gull".
    """
    named = {name for caption in captions for name in caption.named} | {box.category for box in scene.animals}
    main = scene.usable[0].rect
    single = [box for box in scene.rest if not box.crowd]
    largest = {box.category: box.rect.area for box in sorted(single, key=lambda box: box.rect.area)}
    return [
        box
        for box in single
        if (box.category in named and box.rect.area >= largest[box.category] / 3)
        or (box.category == "person" and side(box.rect) >= NOTICEABLE * photo_side(scene.photo))
        or (box.category == "person" and box.rect.area > main.area and box.rect.overlap(main) > 0)
    ]


def shows(box: Box, photo: Photo, erased: Sequence[Rect]) -> bool:
    return side(box.rect) >= SMALLEST_SLOT * photo_side(photo) and not any(surrounds(rect, box.rect) for rect in erased)


def holder_of(protected: Sequence[Box], slot: Box) -> Box | None:
    """The largest of those nearest to the slot: a person if there is one, or else perhaps a dog."""
    people = [box for box in protected if box.category == "person"]
    return min(people or protected, key=lambda box: (gap(box.rect, slot.rect), -box.rect.area), default=None)


def stands_in_front(box: Box, slot: Box) -> bool:
    """A cat on a bed stays in front of the couch; a man with a bat, or a table under a cake, goes behind."""
    return bool(box.segmentation) and box.rect.area <= 1.5 * slot.rect.area and not surrounds(box.rect, slot.rect)


def stays_on(box: Box, slot: Box, photo: Photo) -> bool:
    """Whether it is painted over the paste, or has the slot under its feet as a surfer has a board."""
    rect, feet = box.rect, box.rect.y + box.rect.height
    underfoot = slot.rect.y + slot.rect.height / 2 > feet - rect.height / 4 and feet < 0.98 * photo.height
    reach = Rect(rect.x, rect.y, rect.width, 1.1 * rect.height)
    return reach.overlap(slot.rect) > 0 and (underfoot or stands_in_front(box, slot))


def doubts_about_hands(scene: Scene, slots: Sequence[Box], held: bool) -> Iterator[Signal]:
    for slot in slots:
        touching = {box.category for box in scene.rest if box.rect.overlap(slot.rect) > 0}
        if held and len(slots) > 1 and "person" not in touching:
            yield Signal("relation", "one of the pastes is in nobody's hands", 0.35)
    if held and not slots[0].segmentation:
        size = side(slots[0].rect) / photo_side(scene.photo)
        yield Signal("relation", "the hands that hold it may be erased with its box", 0.35 * ramp(size, 0.2, 0.35))
    # An animal carries a small thing in its mouth, so a larger paste covers its head.
    if side(slots[0].rect) < NOTICEABLE * photo_side(scene.photo):
        for box in scene.animals:
            if box.rect.overlap(slots[0].rect) > 0.3 * slots[0].rect.area:
                yield Signal("buried", f"may cover the head of the {box.category}", 0.3)


def bearer_of(host: Host, slot: Rect) -> Box | None:
    """Whoever has the old object in hand: by a caption, or because it touches them well above their feet."""
    touching = [
        box
        for box in (*host.protected, *host.in_front)
        if box.category == "person"
        and gap(box.rect, slot) < side(slot) / 10
        and slot.area < box.rect.area / 3
        and slot.y + slot.height < box.rect.y + 0.85 * box.rect.height
    ]
    return host.holder or max(touching, key=lambda box: box.rect.area, default=None)
