"""Finds the taught subjects in a photo. It compares crops, so a subject's background has little say."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torchvision.ops import box_area, box_iou

from captioner.names.scenes import SAME_THING, Scene
from captioner.names.store import Name

LEAST_RESEMBLANCE = 0.55  # by the detector's vectors; a box below it is not worth a look
LEAST_SHAPE_LIKENESS = 0.35  # below it, the whole look is not worth computing
BOXES_PER_NAME = 4
MOST_LOOKS = 10  # in one photo, so that many names cost little more than one
PART_OF = 0.8  # of a box, inside another


class Sighting(NamedTuple):
    name: Name
    box: int
    likeness: float  # to the nearest of its photos
    rival: float  # the likeness to the nearest thing that it is known not to be

    def holds(self, threshold: float) -> bool:
        return self.likeness >= threshold and self.likeness > self.rival


class Recogniser:
    def __init__(self, names: Sequence[Name]) -> None:
        self._names = [name for name in names if name.having("photo")]
        self._queries = [torch.from_numpy(name.queries()) for name in self._names]
        self._shapes = [torch.from_numpy(name.shapes()) for name in self._names]
        self._own = [torch.from_numpy(name.looks("photo")) for name in self._names]
        self._rivals = [torch.from_numpy(name.looks("not", "look-alike")) for name in self._names]

    def sightings(self, scene: Scene) -> list[Sighting]:
        """Every box that resembles a subject at all, the likest first."""
        proposals = []
        for number, queries in enumerate(self._queries):
            resemblance = (scene.survey.vectors @ queries.T).amax(dim=1)
            boxes = scene.best(resemblance, LEAST_RESEMBLANCE, BOXES_PER_NAME)
            proposals += [(float(resemblance[box]), box, number) for box in boxes]
        looked_at = list(dict.fromkeys(box for _, box, _ in sorted(proposals, reverse=True)))[:MOST_LOOKS]
        found = [
            Sighting(
                self._names[n], box, _nearest(self._own[n], scene.look(box)), _nearest(self._rivals[n], scene.look(box))
            )
            for _, box, n in proposals
            if box in looked_at and _nearest(self._shapes[n], scene.shape(box)) >= LEAST_SHAPE_LIKENESS
        ]
        return sorted(found, key=lambda each: -each.likeness)

    def recognise(self, scene: Scene, threshold: float) -> list[Sighting]:
        """From left to right. A subject is in one place, and a thing has one name."""
        corners, kept = scene.survey.corners, list[Sighting]()
        for one in self.sightings(scene):
            if one.holds(threshold) and not any(_clash(one, other, corners) for other in kept):
                kept.append(one)
        return sorted(kept, key=lambda each: float(corners[each.box, 0] + corners[each.box, 2]))


def _nearest(looks: Tensor, look: Tensor) -> float:
    return min(1.0, float((looks @ look).max())) if len(looks) else 0.0


def _clash(one: Sighting, other: Sighting, corners: Tensor) -> bool:
    """A toy inside a dog's box is another thing, but a dog inside it is that dog's head."""
    pair = corners[[one.box, other.box]]
    overlap, areas = float(box_iou(pair[:1], pair[1:])), box_area(pair)
    nested = overlap / (1 + overlap) * areas.sum() > PART_OF * areas.min()
    return one.name is other.name or overlap > SAME_THING or (one.name.kind == other.name.kind and bool(nested))
