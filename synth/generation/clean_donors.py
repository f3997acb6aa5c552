"""The donors of recipe `clean`: cut out along their outline, whole, and plainly what they are called."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from synth.core import events
from synth.data.catalog import Catalog
from synth.data.geometry import length, window
from synth.data.masks import mask_of
from synth.data.records import Box
from synth.generation.donors import measured
from synth.generation.outlining import Outliner
from synth.generation.records import Refusals
from synth.pairs.records import Signal
from synth.quality.donor_signals import Outline
from synth.quality.noise import noise_of, ramp, strongest
from synth.quality.records import Donor

FEWEST_LOOKED_AT, LOOKED_AT_PER_100_PHOTOS = 48, 20  # each costs a pass of three models
SHORTEST = 48  # pixels


def best_few(donors: Sequence[Donor], refusals: Refusals) -> list[Donor]:
    """The donors of the first round. A short one is among them only where there is little else."""
    most = max(FEWEST_LOOKED_AT, LOOKED_AT_PER_100_PHOTOS * len({donor.photo.id for donor in donors}) // 100)
    ranked = sorted(donors, key=lambda donor: (length(donor.box.rect) < SHORTEST, noise_of(donor.signals)))
    kept = ranked[: min(most, max(4, sum(length(donor.box.rect) >= SHORTEST for donor in donors)))]
    refusals.donors.update("surplus" for _ in ranked[len(kept) :])
    return kept


def outlined(catalog: Catalog, novel: str, donors: Sequence[Donor], outliner: Outliner) -> list[Donor]:
    """Each with a mask if one can be found, and measured again by it."""
    found = []
    for donor in events.track(donors, f"Outlining {novel} donors"):
        box = outliner.outlined(donor.photo, donor.box)
        box = box if box == donor.box else replace(box, predicted=True)
        found.append((donor.photo, box, Outline.of(donor.photo, box)))
    swung, results = "swung" in catalog.lexicon.entry(novel).groups, []
    for before, donor in zip(donors, measured(catalog, found), strict=True):
        # Renamed so that `donor_classifier` does not excuse it: a classifier recognises half a bottle too.
        signals = [replace(each, kind="donor-part") if each.kind == "donor-cut" else each for each in donor.signals]
        if not swung:  # a predicted mask takes in the fingers around a thing
            signals += (each for each in before.signals if each.kind == "donor-company")
        if donor.box.predicted:
            signals.append(_twin_signal(before.box, catalog.boxes(donor.photo.id)))
        if not donor.box.segmentation and outliner.has_model:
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
