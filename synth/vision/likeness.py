"""What the photos of one kind have in common, and other photos lack. It needs no name and no box.

Patches that recur across the kind's photos, and not in the others, are the seeds. A linear discriminant between
those and all else then scores every patch, and is fitted again to its own result.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from synth.vision.patches import Floats, Patches

MOST_COMPARED = 30  # photos of the kind that the seeds come from; twice as many others
SEEDS = 20  # patches of each photo
UNLIKE_A_SEED = 0.5  # a patch that is less like any seed is background
SHRINKAGE = 0.3
REFITS = 2
ON_THE_KIND = 0.5  # a patch's least score
LEAST_RECURRING = 0.75  # beside the median of the kind's patches
MOST_SAMPLES = 12_000  # patches on each side of the discriminant


class Likeness:
    def __init__(self, inside: Sequence[Floats], outside: Floats) -> None:
        """`inside` holds each photo's patches of the kind, and `outside` patches of anything else."""
        self._inside = [each[:: 1 + len(each) // 100] for each in inside]
        own, other = _sample(np.concatenate(inside)), _sample(outside)
        centred = [side - side.mean(axis=0) for side in (own, other)]
        spread = sum(side.T @ side / len(side) for side in centred) / 2
        spread += (SHRINKAGE * np.trace(spread) + 1e-6) / own.shape[1] * np.eye(own.shape[1], dtype=np.float32)
        direction = np.linalg.solve(spread, own.mean(axis=0) - other.mean(axis=0))
        high, low = own.mean(axis=0) @ direction, other.mean(axis=0) @ direction
        self._weights, self._bias = direction / max(high - low, 1e-6), -low / max(high - low, 1e-6)

    @classmethod
    def of_seeds(cls, photos: Sequence[Patches], others: Sequence[Patches], seeds: Sequence[Floats]) -> Self:
        photos, every_seed, elsewhere = photos[:MOST_COMPARED], np.concatenate(seeds), _thinned(others)
        background = [each.flat[_mean_of_best(each.flat @ every_seed.T, 5) < UNLIKE_A_SEED] for each in photos]
        likeness = cls(seeds, np.concatenate([elsewhere, *background]))
        for _ in range(REFITS):
            maps = [(each.vectors, likeness.where(each)) for each in photos]
            if inside := [vectors[scores > 0.55] for vectors, scores in maps if scores.max() > 0.55]:
                likeness = cls(inside, np.concatenate([elsewhere, *(each[scores < 0.3] for each, scores in maps)]))
        return likeness

    @classmethod
    def of_known(cls, inside: Sequence[Floats], others: Sequence[Patches]) -> Self:
        return cls(inside, _thinned(others))

    def scores(self, photo: Patches) -> Floats:
        """(rows, columns): about 1 on the kind, and 0 elsewhere."""
        return np.asarray(photo.vectors @ self._weights + self._bias, np.float32)

    def where(self, photo: Patches) -> Floats:
        """Its scores, lowered where most of the other photos have nothing alike: on the melon beside the papayas."""
        recurring = self._recurring(photo.flat, 0.75).reshape(photo.attention.shape)
        recurring = recurring / max(1e-3, min(self._usually_recurring, peak(recurring)))  # it may be of another variety
        return np.minimum(self.scores(photo), ON_THE_KIND + 5 * (recurring - LEAST_RECURRING))

    def nearest(self, photo: Patches) -> float:
        """The cosine between the kind and the part of the photo that is most like it."""
        return peak(self._recurring(photo.flat, 0.25).reshape(photo.attention.shape))

    def typical(self, photos: Sequence[Patches]) -> float:
        """How near the kind's own photos are, at the median."""
        return float(np.median([*map(self.nearest, photos[:MOST_COMPARED])]))

    @cached_property
    def _usually_recurring(self) -> float:
        return float(np.median(np.concatenate([self._recurring(each, 0.75) for each in self._inside])))

    def _recurring(self, patches: Floats, share: float) -> Floats:
        """Each patch's best match in a photo of the kind, averaged over the best `share` of them. Its own is none."""
        best = np.stack([(patches @ each.T).max(axis=1) for each in self._inside], axis=1)
        apart = best.max(axis=0) < 0.999
        return _mean_of_best(best[:, apart], share * apart.sum()) if apart.any() else np.ones(len(best), np.float32)


def shared_seeds(photos: Sequence[Patches], others: Sequence[Patches]) -> list[Floats]:
    """Each photo's surest patches of the kind."""
    photos, others = photos[:MOST_COMPARED], others[: 2 * MOST_COMPARED]
    return [_seeds(photo, [*photos[:place], *photos[place + 1 :]], others) for place, photo in enumerate(photos)]


def peak(scores: Floats) -> float:
    """The best mean of three by three patches, so that no single patch decides."""
    return float(cv2.blur(scores, (3, 3)).max())


def _seeds(photo: Patches, peers: Sequence[Patches], others: Sequence[Patches]) -> Floats:
    recurring = _mean_of_best(_matches(photo, peers), 0.75 * len(peers)) if peers else np.ones(len(photo.flat))
    # The best matches are passed over, since a few of the others may show the kind.
    elsewhere = np.sort(_matches(photo, others), axis=1)[:, : max(1, int(0.95 * len(others)))]
    common = _mean_of_best(elsewhere, 0.25 * len(others))
    # A shelf can recur too, but the model does not look at it.
    worth = (recurring - common).clip(1e-3) * cv2.GaussianBlur(photo.attention, (0, 0), 1).ravel() ** 0.5
    return photo.flat[np.argsort(-worth, kind="stable")[:SEEDS]]


def _matches(photo: Patches, others: Sequence[Patches]) -> Floats:
    """(patches, others): the cosine of each patch's best match in each other photo."""
    sparse = (each.vectors[::2, ::2].reshape(-1, photo.flat.shape[1]) for each in others)
    return np.stack([(photo.flat @ each.T).max(axis=1) for each in sparse], axis=1)


def _mean_of_best(values: Floats, count: float) -> Floats:
    return np.asarray(np.sort(values, axis=1)[:, -max(1, round(count)) :].mean(axis=1))


def _thinned(photos: Sequence[Patches]) -> Floats:
    return np.concatenate([each.flat[::5] for each in photos[: 2 * MOST_COMPARED]])


def _sample(patches: Floats) -> Floats:
    return patches[:: 1 + len(patches) // MOST_SAMPLES]
