"""Linear probes on a photo's regions: one for each kind, which scores near 1 on its photos and near 0 on others."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import torch
from torch import Tensor

from captioner.features.encoder import Regions

SHRINKAGE = 0.5  # of the covariance, towards its mean variance
RIDGE = 0.1  # relative to the variance between photos
UNSEEN_SCORE = 0.85  # what a photo of the kind should score when the probe was not fitted on it
MOST_GAIN = 2.0  # a probe that needs more has found little, and would fire on anything


@dataclass(frozen=True)
class Probes:
    """A region's score is (region - offset) @ weights. A photo's is the mean over its regions."""

    names: tuple[str, ...]
    weights: Tensor  # (width, kinds), on the CPU
    offset: Tensor

    @classmethod
    def fit(cls, names: Sequence[str], photos: Sequence[Regions], labels: Tensor, offset: Tensor) -> Self:
        """Ridge regression onto `labels`, which is (photos, kinds).

        Unlike a classifier's, its scores grade look-alikes that it has never seen. The penalty follows the covariance
        of regions within a photo, so a probe prefers what holds all over a photo, and not one corner's accident.
        """
        width = len(offset)
        covariance, means = torch.zeros(width, width, dtype=torch.float64), []
        for photo in photos:
            regions = torch.tensor(photo, dtype=torch.float32) - offset
            means.append(mean := regions.mean(dim=0))
            covariance += (regions - mean).T @ (regions - mean) / len(regions)
        variances, directions = torch.linalg.eigh(covariance / len(photos))
        whitening = directions / (variances + SHRINKAGE * variances.mean() + 1e-9).sqrt()

        inputs, targets = torch.stack(means).double() @ whitening, labels.double()
        penalty = RIDGE * inputs.var(dim=0, correction=0).sum() + 1e-9
        solver = torch.linalg.solve(inputs.T @ inputs + penalty * torch.eye(width), inputs.T)
        weights, leverage = solver @ targets, (inputs * solver.T).sum(dim=1, keepdim=True)

        # Ridge shrinks a varied kind's scores. Leaving one photo out, which has a closed form, says by how much.
        left_out = (inputs @ weights - leverage * targets) / (1 - leverage)
        typical = (left_out * targets).sum(dim=0) / targets.sum(dim=0).clamp(min=1)
        gain = (UNSEEN_SCORE / typical.clamp(min=1e-9)).clamp(1, MOST_GAIN)
        return cls(tuple(names), (whitening @ weights * gain).float(), offset)

    def scores(self, photo: Regions, name: str) -> Tensor:
        """Of each region."""
        return (torch.tensor(photo, dtype=torch.float32) - self.offset) @ self.weights[:, self.names.index(name)]

    def with_score(self, photo: Regions, name: str, score: float) -> Tensor:
        """The least change to the regions that gives the photo this score, and leaves its other scores as they are."""
        change = score - self.scores(photo, name).mean()
        return torch.tensor(photo, dtype=torch.float32) + change * self._inverse[self.names.index(name)]

    def focused(self, photo: Regions, name: str) -> Regions:
        """As many regions, but only from the half that is most like the kind."""
        best = self.scores(photo, name).topk(-(-len(photo) // 2)).indices.sort().values
        return photo.take(best.repeat_interleave(2)[: len(photo)].tolist(), axis=0)

    @cached_property
    def _inverse(self) -> Tensor:
        inverse: Tensor = torch.linalg.pinv(self.weights)
        return inverse
