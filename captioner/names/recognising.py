"""Finds the taught subjects in a photo. The answer depends on that photo and on what was taught, and on nothing else.

It is a cascade. The detector's vectors choose a few boxes, their coarse embeddings rule most out, and the rest are cut
from their background and compared closely.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from captioner.names.likeness import Gallery, Match
from captioner.names.scenes import Scene
from captioner.names.store import Finding, Name
from synth.vision.boxes import SAME_THING, Floats, area, intersection, iou

# A box's fit is its similarity to a query, less the detector's own allowance for a box that holds nothing.
GOOD_FIT, LEAST_FIT = 0.05, -0.15
MOST_BOXES = 10  # in one photo, so that many names cost little more than one
MOST_WEAK_BOXES = 3  # a small subject fits no better than clutter does
# The queries of a name's later photos must win by this margin. So a correction seldom chooses other boxes, each of
# which would have to be cut out and embedded.
FIRST_PHOTOS, LATER_MARGIN = 3, 0.1
LEAST_COARSE_LIKENESS = 0.33
MOST_MISSES = 2  # close looks that find nothing sure, after which the less likely boxes are left
UNSURE = 0.12  # this far under the threshold, a name is still worth a question
LEAD = 0.02  # of a sure name over the next likeliest thing
PART_OF = 0.8  # of a box, inside another
# Another thing of a subject's kind counts if a caption might mean it: the detector believes in it, and it is not small.
LEAST_KIND_SCORE, KIND_SCORE_SHARE, LEAST_AREA_SHARE = 0.1, 0.3, 0.4


class Sighting(NamedTuple):
    name: Name
    box: int
    confidence: float
    sure: bool


class Recogniser:
    def __init__(self, names: Sequence[Name], threshold: float) -> None:
        self._names, self._threshold = [name for name in names if name.having("photo")], threshold
        self._queries = [name.queries().T for name in self._names]
        self._coarse = [name.coarse_embeddings() for name in self._names]
        self._galleries = [Gallery(name, [each for each in self._names if each is not name]) for name in self._names]

    def recognise(self, scene: Scene) -> list[Finding]:
        """From left to right. A subject is in one place, and a thing has one name."""
        sightings, corners = self.sightings(scene), scene.boxes.corners
        kept = list[Sighting]()
        for one in sorted(sightings, key=lambda each: (not each.sure, -each.confidence)):
            if not any(one.name is other.name or _overlap(one, other, corners) for other in kept):
                kept.append(one)
        sure = [each for each in sightings if each.sure]
        return [
            Finding(one.name, round(one.confidence, 2), one.sure, one.box, _unnamed(scene, one, sure))
            for one in sorted(kept, key=lambda each: float(corners[each.box, 0] + corners[each.box, 2]))
        ]

    def sightings(self, scene: Scene) -> list[Sighting]:
        """Each box's likeliest name, if it is worth a question at least."""
        found, misses, corners = list[Sighting](), 0, scene.boxes.corners
        for box, near in self.candidates(scene):
            first = Sighting(self._names[near[0]], box, 0, False)
            if any(each.sure and _overlap(first, each, corners) for each in found):
                continue
            sighting = self._judged(scene, box, near)
            found += [sighting] if sighting else []
            if (misses := misses + (not (sighting and sighting.sure))) == MOST_MISSES:
                break
        return found

    def candidates(self, scene: Scene) -> list[tuple[int, list[int]]]:
        """The boxes worth a close look, each with the names that it may have. The likeliest of both come first."""
        if not self._names:
            return []
        fit = np.max([_similarity(scene.boxes.vectors, each) for each in self._queries], axis=0)
        fit += scene.boxes.shift[:, 0]
        best = scene.boxes.best(fit, LEAST_FIT, MOST_BOXES)
        ranked = []
        for box in (box for rank, box in enumerate(best) if rank < MOST_WEAK_BOXES or fit[box] >= GOOD_FIT):
            coarse = np.array([(each @ scene.coarse(box)).max() for each in self._coarse])
            if near := [int(number) for number in np.argsort(-coarse) if coarse[number] >= LEAST_COARSE_LIKENESS]:
                ranked.append((-coarse.max(), box, near))
        return [(box, near) for _, box, near in sorted(ranked)]

    def _judged(self, scene: Scene, box: int, near: Sequence[int]) -> Sighting | None:
        matches = list[tuple[Match, Name]]()
        for number in near:
            match, name = self._galleries[number].match(scene, box), self._names[number]
            if match.nearest > match.denied and not _is_denied(name, scene, box):
                matches.append((match, name))
        if not matches:
            return None
        (best, name), *others = sorted(matches, key=lambda each: -each[0].confidence)
        if best.confidence < self._threshold - UNSURE:
            return None
        rival = max([best.denied, *(match.nearest for match, _ in others)])
        leads = best.nearest - rival >= min(LEAD, (1 - best.nearest) / 2)  # a taught photo itself needs no lead
        return Sighting(name, box, best.confidence, best.confidence >= self._threshold and leads)


def _similarity(vectors: Floats, queries: Floats) -> Floats:
    by_query = vectors @ queries
    by_query[:, FIRST_PHOTOS:] -= LATER_MARGIN
    return np.asarray(by_query.max(axis=1))


def _nested(one: Floats, other: Floats) -> bool:
    return bool(intersection(one, other) > PART_OF * min(area(one), area(other)))


def _overlap(one: Sighting, other: Sighting, corners: Floats) -> bool:
    """A toy inside a dog's box is another thing, but a dog inside it is that dog's head."""
    pair = corners[[one.box, other.box]]
    return bool(iou(*pair) > SAME_THING or (one.name.kind == other.name.kind and _nested(*pair)))


def _is_denied(name: Name, scene: Scene, box: int) -> bool:
    """The user has said no to this very thing, though perhaps in another box."""
    sources = [each.source for each in name.having("not") if each.source.photo == scene.photo.digest]
    return any(_nested(np.array(each.corners, np.float32), scene.boxes.corners[box]) for each in sources)


def _unnamed(scene: Scene, sighting: Sighting, sure: Sequence[Sighting]) -> int:
    """How many other things of its kind the photo shows."""
    if not sighting.sure:
        return 0
    corners, scores = scene.boxes.corners, scene.scores([sighting.name.kind])[:, 0]
    own = corners[sighting.box]
    least = max(LEAST_KIND_SCORE, KIND_SCORE_SHARE * float(scores[iou(own, corners) > SAME_THING].max()))
    things = [corners[each.box] for each in sure]
    for box in scene.boxes.best(scores, least, MOST_BOXES):
        if area(corners[box]) >= LEAST_AREA_SHARE * area(own) and not any(_nested(corners[box], e) for e in things):
            things.append(corners[box])
    return len(things) - len(sure)
