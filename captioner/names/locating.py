"""Works out what the photos of a subject have in common: its kind, and its box in each."""

from collections.abc import Sequence

import torch
from scipy.sparse.csgraph import connected_components
from torch import Tensor

from captioner.names.scenes import Eyes, Scene
from captioner.names.wording import PROPOSED_KINDS

ANY_KIND = ("object", "toy", "animal")  # these find a subject that does not look like its kind
ANY_KIND_WEIGHT = 0.25
BOXES_PER_PHOTO = 4
LEAST_SCORE = 1e-4
LIKENESS_WEIGHT = 6.0  # beside the logarithm of the detector's score
ONE_THING = 0.67  # the least likeness that links two crops of one subject


def proposed_kind(scenes: Sequence[Scene], eyes: Eyes) -> str:
    """The kind that stands out in all the photos."""
    words = eyes.detector.word_vectors(PROPOSED_KINDS)
    best = torch.stack([(scene.survey.scores(words) * _prominence(scene)[:, None]).amax(dim=0) for scene in scenes])
    return PROPOSED_KINDS[int((best + 0.01).log().mean(dim=0).argmax())]


def subject_boxes(scenes: Sequence[Scene], kind: str, known: Tensor, eyes: Eyes) -> list[int | None]:
    """In each photo, the box that is of the kind and looks like a box of the others, or like the `known` shapes."""
    words = eyes.detector.word_vectors([kind, *ANY_KIND])
    options = []
    for scene in scenes:
        scores = scene.survey.scores(words)
        fit = (scores[:, 0] + ANY_KIND_WEIGHT * scores[:, 1:].amax(dim=1)) * _prominence(scene)
        if boxes := scene.best(fit, LEAST_SCORE, BOXES_PER_PHOTO):
            options.append((scene, boxes, fit[boxes].log(), torch.stack([*map(scene.shape, boxes)])))
    chosen = {}
    for scene, boxes, fit, looks in options:
        others = [known] if len(known) else [theirs for other, _, _, theirs in options if other is not scene]
        likeness = sum((looks @ theirs.T).amax(dim=1) for theirs in others) / max(1, len(others))
        chosen[scene] = boxes[int((fit + LIKENESS_WEIGHT * likeness).argmax())]
    return [chosen.get(scene) for scene in scenes]


def of_one_thing(looks: Sequence[Tensor], known: Tensor) -> list[bool]:
    """Which crops are linked by likeness to a `known` look or, if there is none, to the most others."""
    every = torch.stack([*looks, *known])
    groups = torch.from_numpy(connected_components((every @ every.T >= ONE_THING).numpy())[1])
    right = groups[len(looks) :] if len(known) else groups.bincount().argmax()
    members: list[bool] = torch.isin(groups[: len(looks)], right).tolist()
    return members


def _prominence(scene: Scene) -> Tensor:
    """People put the subject near the middle, and not tiny."""
    near, far = scene.survey.corners[:, :2], scene.survey.corners[:, 2:]
    size = (far - near).prod(dim=1).clamp(max=0.25).sqrt() * 2
    return size * (-((near + far - 1) ** 2).sum(dim=1) * 2).exp()
