"""Works out what the photos of a subject have in common: its kind, and its box in each."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

from captioner.names.scenes import RecognitionModels, Scene
from captioner.names.wording import PROPOSED_KINDS
from synth.vision.boxes import Floats, area

ANY_KIND = ("object", "toy", "animal")  # these find a subject that does not look like its kind
ANY_KIND_WEIGHT = 0.25
BOXES_PER_PHOTO = 4
LEAST_SCORE = 1e-4
LIKENESS_WEIGHT = 6.0  # beside the logarithm of the detector's score
ONE_THING = 0.67  # the least likeness that links two crops of one subject


def proposed_kind(scenes: Sequence[Scene], models: RecognitionModels) -> str:
    """The kind that stands out in all the photos."""
    words = models.detector.word_vectors(PROPOSED_KINDS)
    best = np.stack([(scene.boxes.scores(words) * _prominence(scene)[:, None]).max(axis=0) for scene in scenes])
    return PROPOSED_KINDS[int(np.log(best + 0.01).mean(axis=0).argmax())]


def subject_boxes(scenes: Sequence[Scene], kind: str, known: Floats, models: RecognitionModels) -> list[int | None]:
    """In each photo, the box that is of the kind and is like a box of the others, or like the `known` embeddings."""
    words = models.detector.word_vectors([kind, *ANY_KIND])
    options = []
    for scene in scenes:
        scores = scene.boxes.scores(words)
        fit = (scores[:, 0] + ANY_KIND_WEIGHT * scores[:, 1:].max(axis=1)) * _prominence(scene)
        if boxes := scene.boxes.best(fit, LEAST_SCORE, BOXES_PER_PHOTO):
            options.append((scene, boxes, np.log(fit[boxes]), np.stack([*map(scene.coarse, boxes)])))
    chosen = {}
    for scene, boxes, fit, own in options:
        others = [known] if len(known) else [theirs for other, _, _, theirs in options if other is not scene]
        likeness = sum((own @ theirs.T).max(axis=1) for theirs in others) / max(1, len(others))
        chosen[scene] = boxes[int((fit + LIKENESS_WEIGHT * likeness).argmax())]
    return [chosen.get(scene) for scene in scenes]


def of_one_thing(embeddings: Sequence[Floats], known: Floats) -> list[bool]:
    """Which crops are linked by likeness to a `known` one or, if there is none, to the most others."""
    every = np.stack([*embeddings, *known])
    groups = connected_components(every @ every.T >= ONE_THING)[1]
    right = groups[len(embeddings) :] if len(known) else np.bincount(groups).argmax()
    return [*map(bool, np.isin(groups[: len(embeddings)], right))]


def _prominence(scene: Scene) -> Floats:
    """People put the subject near the middle, and not tiny."""
    corners = scene.boxes.corners
    off_centre = ((corners[:, :2] + corners[:, 2:] - 1) ** 2).sum(axis=1)
    return np.asarray(2 * np.sqrt(area(corners).clip(max=0.25)) * np.exp(-2 * off_centre))
