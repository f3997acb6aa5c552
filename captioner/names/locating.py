"""Works out what the photos of a subject have in common: its kind, and its box in each."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

from captioner.names.likeness import likeness
from captioner.names.scenes import RecognitionModels, Scene
from captioner.names.wording import PROPOSED_KINDS
from synth.vision.boxes import Floats, area

ANY_KIND = ("object", "toy", "animal")  # these find a subject that does not look like its kind
ANY_KIND_WEIGHT = 0.25
BOXES_PER_PHOTO = 4
LIKENESS_WEIGHT = 6.0  # beside the logarithm of the detector's score


def proposed_kind(scenes: Sequence[Scene], models: RecognitionModels) -> str:
    """The kind that stands out in all the photos."""
    words = models.detector.word_vectors(PROPOSED_KINDS)
    best = np.stack([(scene.boxes.scores(words) * _prominence(scene)[:, None]).max(axis=0) for scene in scenes])
    return PROPOSED_KINDS[int(np.log(best + 0.01).mean(axis=0).argmax())]


def subject_boxes(scenes: Sequence[Scene], kind: str, known: Floats) -> list[list[int]]:
    """Each photo's boxes, the best first: of the kind, and like a box of the others or a `known` embedding."""
    options = []
    for scene in scenes:
        scores = scene.scores([kind, *ANY_KIND])
        fit = (scores[:, 0] + ANY_KIND_WEIGHT * scores[:, 1:].max(axis=1)) * _prominence(scene)
        if boxes := scene.boxes.best(fit, 0, BOXES_PER_PHOTO):
            options.append((scene, boxes, np.log(fit[boxes] + 1e-9), np.stack([*map(scene.coarse, boxes)])))
    chosen = {}
    for scene, boxes, fit, own in options:
        others = [known] if len(known) else [theirs for other, _, _, theirs in options if other is not scene]
        alike = sum((own @ theirs.T).max(axis=1) for theirs in others) / max(1, len(others))
        chosen[scene] = [boxes[place] for place in np.argsort(-fit - LIKENESS_WEIGHT * alike)]
    return [chosen.get(scene, []) for scene in scenes]


def of_one_thing(embeddings: Sequence[Floats], least: float) -> list[bool]:
    """Which cutouts belong to the largest group that is linked by this much likeness."""
    every = np.stack(embeddings)
    groups = connected_components(likeness(every, every.T, "cutout") >= least)[1]
    return [*map(bool, groups == np.bincount(groups).argmax())]


def _prominence(scene: Scene) -> Floats:
    """People put the subject near the middle, and not tiny."""
    corners = scene.boxes.corners
    off_centre = ((corners[:, :2] + corners[:, 2:] - 1) ** 2).sum(axis=1)
    return np.asarray(2 * np.sqrt(area(corners).clip(max=0.25)) * np.exp(-2 * off_centre))
