"""Finding the novel objects that can be pasted."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from synth.core import events
from synth.data.catalog import Catalog
from synth.data.geometry import gap, side, towards
from synth.data.records import Box, Photo
from synth.generation.records import Refusals
from synth.quality.donor_signals import Outline, UsualShape, donor_signals, off_its_feet
from synth.quality.noise import noise_of, strongest
from synth.quality.records import Donor

SMALLEST_SIDE = 20  # pixels
MOST_SHORTLISTED = 1500
HOPELESS = 0.75
RECTANGLE_WEIGHTS = {
    **dict.fromkeys(("donor-shape", "donor-minor"), 0.6),
    **dict.fromkeys(("donor-broken", "donor-hidden", "donor-small"), 0.3),
    **dict.fromkeys(("donor-cut", "donor-gaps"), 0.1),
    "donor-company": 0.0,
}


def find_donors(catalog: Catalog, novel: str, licensed: Callable[[Photo], bool], refusals: Refusals) -> list[Donor]:
    found: list[tuple[Photo, Box, Outline]] = []
    seen = set()
    boxes = catalog.boxes_of(novel, "partial" if novel in catalog.novel() else "paired")
    for box in events.track(boxes, f"Measuring {novel} donors"):
        photo = catalog.photo(box.photo_id)
        # Pair ids round boxes to a tenth of a pixel, so an object that was labelled twice must count once.
        place = photo.id, tuple(round(value * 10) for value in box.rect)
        if box.crowd:
            refusals.donors["crowd"] += 1
        elif side(box.rect) < SMALLEST_SIDE:
            refusals.donors["tiny"] += 1
        elif not licensed(photo):
            refusals.donors["license"] += 1
        elif place not in seen:
            seen.add(place)
            found.append((photo, box, Outline.of(photo, box)))
    return measured(catalog, found)


def measured(catalog: Catalog, found: Sequence[tuple[Photo, Box, Outline]]) -> list[Donor]:
    if not found:
        return []
    usual = UsualShape.of([outline for _, _, outline in found])
    donors = []
    for photo, box, outline in found:
        broader = catalog.hierarchy.ancestors(box.category)  # Open Images may box a zebra as a mammal too
        neighbours = [other for other in catalog.boxes(photo.id) if other.category not in broader]
        if box not in neighbours:  # it has gained a mask
            neighbours = [box, *(other for other in neighbours if other.rect != box.rect)]
        signals = donor_signals(box, neighbours, outline, usual)
        donors.append(Donor(photo, box, signals, off_its_feet(outline, usual), _grip(box, neighbours)))
    return donors


def _grip(box: Box, neighbours: Sequence[Box]) -> tuple[float, float] | None:
    people = [other.rect for other in neighbours if other.category == "person" and not other.crowd]
    touching = [rect for rect in people if gap(rect, box.rect) < side(box.rect) / 10]
    return towards(box.rect, max(touching, key=lambda rect: rect.area)) if touching else None


def shortlisted(donors: Sequence[Donor], refusals: Refusals) -> list[Donor]:
    """The donors that are promising enough to run the models on, best first."""
    ranked = sorted(donors, key=lambda donor: noise_of(donor.signals))
    hopeful = sum(noise_of(donor.signals) < HOPELESS for donor in ranked)
    refusals.donors.update(donor.signals[0].kind for donor in ranked[hopeful:])
    refusals.donors.update("surplus" for _ in ranked[MOST_SHORTLISTED:hopeful])
    return ranked[: min(hopeful, MOST_SHORTLISTED)]


def as_rectangle(donor: Donor) -> Donor:
    """A donor pasted with its surroundings shows no gaps and no cut edge, so those doubts count least."""
    return _reweighed(donor, lambda kind: RECTANGLE_WEIGHTS.get(kind, 1.0))


def trusted(donor: Donor) -> Donor:
    """Halve the doubts about a donor from `synth add`: the user chose it, saw its crop, and has few others."""
    return _reweighed(donor, lambda _: 0.5)


def _reweighed(donor: Donor, weight: Callable[[str], float]) -> Donor:
    signals = [replace(signal, strength=signal.strength * weight(signal.kind)) for signal in donor.signals]
    return replace(donor, signals=strongest(signals))
