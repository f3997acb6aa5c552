"""Finds the novel objects that can be pasted, and scores them from their boxes and masks."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from synth.core import events
from synth.data.catalog import Catalog
from synth.data.geometry import gap, length, side, towards, window
from synth.data.masks import mask_of
from synth.data.records import Box, Photo
from synth.generation.masking import MaskPredictor
from synth.generation.records import Refusals
from synth.pairs.records import Signal
from synth.quality.donor_signals import Shape, UsualShape, donor_signals, not_upright, slimness
from synth.quality.noise import noise_of, ramp, strongest
from synth.quality.records import Donor

SMALLEST_SIDE = 20  # pixels
SHORTEST = 48  # pixels, in the first round
FEWEST_LOOKED_AT, LOOKED_AT_PER_100_PHOTOS = 48, 20  # in the first round; each costs a pass of three models
MOST_SHORTLISTED = 1500
HOPELESS = 0.75  # a donor with this noise score is not worth running the models on
RECTANGLE_WEIGHTS = {
    **dict.fromkeys(("donor-shape", "donor-minor"), 0.6),
    **dict.fromkeys(("donor-broken", "donor-hidden", "donor-small"), 0.3),
    **dict.fromkeys(("donor-cut", "donor-gaps"), 0.1),
    "donor-company": 0.0,
}


def find_donors(catalog: Catalog, novel: str, licensed: Callable[[Photo], bool], refusals: Refusals) -> list[Donor]:
    found: list[tuple[Photo, Box, Shape]] = []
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
            found.append((photo, box, Shape.of(photo, box)))
    return _measured(catalog, found)


def _measured(catalog: Catalog, found: Sequence[tuple[Photo, Box, Shape]]) -> list[Donor]:
    if not found:
        return []
    usual = UsualShape.of([shape for _, _, shape in found])
    donors = []
    for photo, box, shape in found:
        broader = catalog.hierarchy.ancestors(box.category)  # Open Images may box a zebra as a mammal too
        neighbours = [other for other in catalog.boxes(photo.id) if other.category not in broader]
        if box not in neighbours:  # it has gained a mask
            neighbours = [box, *(other for other in neighbours if other.rect != box.rect)]
        signals = donor_signals(box, neighbours, shape, usual)
        donors.append(
            Donor(photo, box, signals, not_upright(shape, usual), _grip(box, neighbours), slimness(shape, usual))
        )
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


def best_few(donors: Sequence[Donor], refusals: Refusals) -> list[Donor]:
    """The donors of the first round. A short one is among them only where there is little else."""
    most = max(FEWEST_LOOKED_AT, LOOKED_AT_PER_100_PHOTOS * len({donor.photo.id for donor in donors}) // 100)
    ranked = sorted(donors, key=lambda donor: (length(donor.box.rect) < SHORTEST, noise_of(donor.signals)))
    kept = ranked[: min(most, max(4, sum(length(donor.box.rect) >= SHORTEST for donor in donors)))]
    refusals.donors.update("surplus" for _ in ranked[len(kept) :])
    return kept


def with_masks(catalog: Catalog, novel: str, donors: Sequence[Donor], predictor: MaskPredictor) -> list[Donor]:
    """Each with a mask if one can be found, and measured again by it."""
    found = []
    for donor in events.track(donors, f"Outlining {novel} donors"):
        box = predictor.with_mask(donor.photo, donor.box)
        box = box if box == donor.box else replace(box, predicted=True)
        found.append((donor.photo, box, Shape.of(donor.photo, box)))
    swung, results = "swung" in catalog.lexicon.entry(novel).groups, []
    for before, donor in zip(donors, _measured(catalog, found), strict=True):
        # Under another kind, the classifier does not discount this signal. It would recognise half a bottle too.
        signals = [replace(each, kind="donor-part") if each.kind == "donor-cut" else each for each in donor.signals]
        if not swung:  # a predicted mask takes in the fingers around a thing
            signals += (each for each in before.signals if each.kind == "donor-company")
        if donor.box.predicted:
            signals.append(_twin_signal(before.box, catalog.boxes(donor.photo.id)))
        if not donor.box.segmentation and predictor.has_model:
            signals.append(Signal("donor-slab", "no outline was found, so background comes with the donor", 0.5))
        results.append(replace(donor, signals=strongest(signals), grip=(swung and _handle(donor)) or donor.grip))
    return results


def _twin_signal(box: Box, neighbours: Sequence[Box]) -> Signal:
    """A segmenter cannot tell where one zebra ends and the next begins."""
    twins = [other.rect for other in neighbours if other.category == box.category and other.rect != box.rect]
    share = max(map(box.rect.overlap, twins), default=0.0) / box.rect.area
    return Signal("donor-twin", f"part of another {box.category} may come with the donor", 0.3 * ramp(share, 0.1, 0.4))


def _handle(donor: Donor) -> tuple[float, float] | None:
    """The direction to its thin end, which lies away from its mask's centre of mass."""
    mask = mask_of(donor.box, donor.photo.width, donor.photo.height)
    if mask is None or not (inside := mask[window(donor.box.rect, donor.photo)]).any():
        return None
    down, across = (np.array(inside.shape) - 1) / 2 - np.argwhere(inside).mean(axis=0)
    offset = float(np.hypot(across, down))
    return (float(across) / offset, float(down) / offset) if offset > length(donor.box.rect) / 30 else None


def as_rectangle(donor: Donor) -> Donor:
    """A donor pasted with its surroundings shows no gaps and no cut edge, so those doubts count least."""
    return _reweighed(donor, lambda kind: RECTANGLE_WEIGHTS.get(kind, 1.0))


def trusted(donor: Donor) -> Donor:
    """Halve the doubts about a donor from `synth add`: the user chose it, saw its crop, and has few others."""
    return _reweighed(donor, lambda _: 0.5)


def _reweighed(donor: Donor, weight: Callable[[str], float]) -> Donor:
    signals = [replace(signal, strength=signal.strength * weight(signal.kind)) for signal in donor.signals]
    return replace(donor, signals=strongest(signals))
