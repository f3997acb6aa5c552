"""How like a taught subject a box is. A likeness runs up to 1, and `names.threshold` is on the same scale."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from captioner.names.scenes import Scene
from captioner.names.store import Exemplar, Name, View, unpacked
from captioner.names.wording import has_twins
from synth.rewriting.grammar import PACKAGES
from synth.vision.boxes import Floats

# Cutouts all have one background, so their cosines lie nearer to 1 than those of crops. This spreads them alike.
SPREAD: dict[View, float] = {"crop": 1, "cutout": 1.4}
# One near photo may be chance, as of two dogs in one pose, so the next nearest has a say.
SECOND_SHARE, MOST_SECOND_GAP = 0.25, 0.2
# A subject whose own photos are much alike must be matched more closely than one that looks different in each.
OWN_SHARE, USUAL_OWN, MOST_OWN_GAP = 0.25, 0.8, 0.06
# A toy or a mug is taken to have no twin, until something that the user has taught or denied comes this near it.
LENIENCE, ALONE, CROWDED = 0.09, 0.5, 0.6
PACKAGE_STRICTNESS = 0.05  # the packages of one range differ in little but their small print


class Match(NamedTuple):
    confidence: float
    nearest: float  # the likeness to the nearest of its photos
    denied: float  # and to the nearest thing that it is known not to be


class Gallery:
    """A name's exemplars, ready to compare."""

    def __init__(self, name: Name, others: Sequence[Name] = ()) -> None:
        self._own, self._denied = _by_view(name.having("photo")), _by_view(name.having("not", "look-alike"))
        self._strictness = _strictness(name, others)

    def match(self, scene: Scene, box: int) -> Match:
        def likenesses(vectors: Floats, view: View) -> list[float]:
            return sorted(likeness(vectors, scene.embedding(box, view), view).max(axis=1).tolist(), reverse=True)

        matches = []
        for view, vectors in self._own.items():
            confidence, *others = own = likenesses(vectors, view)
            if view == "cutout":
                doubt = self._strictness + SECOND_SHARE * min(own[0] - max(others, default=own[0]), MOST_SECOND_GAP)
                confidence -= min(doubt, 1 - own[0])  # there is none of a taught photo itself
            matches.append((min(confidence, 1), own[0]))
        denied = max((likenesses(vectors, view)[0] for view, vectors in self._denied.items()), default=0)
        return Match(*max(matches), denied)


def likeness(one: Floats, other: Floats, view: View) -> Floats:
    return np.asarray(1 - SPREAD[view] * (1 - one @ other))


def _strictness(name: Name, others: Sequence[Name]) -> float:
    """What is taken off a likeness: each name's own threshold, in effect."""
    if not len(own := _cutouts(name.having("photo"))):
        return 0
    among = likeness(own, own.T, "cutout") - np.eye(len(own))
    gap = among.max(axis=1).mean() - USUAL_OWN if len(own) > 1 else 0
    strictness = OWN_SHARE * np.clip(gap, -MOST_OWN_GAP, MOST_OWN_GAP)
    if name.kind.split()[-1] in PACKAGES:
        strictness += PACKAGE_STRICTNESS
    elif not has_twins(name.kind):
        rivals = [*name.having("not", "look-alike"), *(each for other in others for each in other.having("photo"))]
        nearest = likeness(own, crowd.T, "cutout").max() if len(crowd := _cutouts(rivals)) else 0
        strictness -= np.interp(nearest, [ALONE, CROWDED], [LENIENCE, 0])
    return float(strictness)


def _cutouts(exemplars: list[Exemplar]) -> Floats:
    return unpacked([each.embedding for each in exemplars if each.view == "cutout"])


def _by_view(exemplars: list[Exemplar]) -> dict[View, Floats]:
    """Each is (exemplars, sizes, width)."""
    return {
        view: np.stack([unpacked([e.embedding, e.small or e.embedding]) for e in exemplars if e.view == view])
        for view in dict.fromkeys(each.view for each in exemplars)
    }
