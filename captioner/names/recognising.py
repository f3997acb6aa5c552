"""Finds the taught subjects in a photo. It compares crops, so a subject's background has little say."""

from collections.abc import Sequence
from typing import NamedTuple

from captioner.names.scenes import Scene
from captioner.names.store import Name
from synth.vision.boxes import SAME_THING, Floats, area, intersection, iou

# A cascade: the detector's vectors choose a few boxes, their coarse embeddings rule most out, and the full ones decide.
LEAST_QUERY_SIMILARITY = 0.55
LEAST_COARSE_LIKENESS = 0.35
BOXES_PER_NAME = 4
MOST_BOXES = 10  # embedded in one photo, so that many names cost little more than one
# The queries of a name's later photos must win by this margin. So a correction seldom chooses other boxes, each of
# which would have to be cut out and embedded.
FIRST_PHOTOS, LATER_MARGIN = 3, 0.1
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
        self._queries = [name.queries().T for name in self._names]
        self._coarse = [name.coarse_embeddings() for name in self._names]
        self._own = [name.embeddings("photo") for name in self._names]
        self._rivals = [name.embeddings("not", "look-alike") for name in self._names]

    def sightings(self, scene: Scene) -> list[Sighting]:
        """Every box that resembles a subject at all, the likest first."""
        proposals = []
        for number, queries in enumerate(self._queries):
            by_query = scene.boxes.vectors @ queries
            by_query[:, FIRST_PHOTOS:] -= LATER_MARGIN
            similarity = by_query.max(axis=1)
            boxes = scene.boxes.best(similarity, LEAST_QUERY_SIMILARITY, BOXES_PER_NAME)
            proposals += [(float(similarity[box]), box, number) for box in boxes]
        chosen = list(dict.fromkeys(box for _, box, _ in sorted(proposals, reverse=True)))[:MOST_BOXES]
        found = [
            Sighting(self._names[n], box, *(nearest(of[n], scene.embedding(box)) for of in (self._own, self._rivals)))
            for _, box, n in proposals
            if box in chosen and nearest(self._coarse[n], scene.coarse(box)) >= LEAST_COARSE_LIKENESS
        ]
        return sorted(found, key=lambda each: -each.likeness)

    def recognise(self, scene: Scene, threshold: float) -> list[Sighting]:
        """From left to right. A subject is in one place, and a thing has one name."""
        corners, kept = scene.boxes.corners, list[Sighting]()
        for one in self.sightings(scene):
            if one.holds(threshold) and not any(_clash(one, other, corners) for other in kept):
                kept.append(one)
        return sorted(kept, key=lambda each: float(corners[each.box, 0] + corners[each.box, 2]))


def nearest(embeddings: Floats, embedding: Floats) -> float:
    return min(1.0, float((embeddings @ embedding).max())) if len(embeddings) else 0.0


def _clash(one: Sighting, other: Sighting, corners: Floats) -> bool:
    """A toy inside a dog's box is another thing, but a dog inside it is that dog's head."""
    pair = corners[[one.box, other.box]]
    nested = intersection(*pair) > PART_OF * area(pair).min()
    return bool(one.name is other.name or iou(*pair) > SAME_THING or (one.name.kind == other.name.kind and nested))
