"""Finds the paired photos that look most like each partial photo. Their captions say what such a scene holds."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from captioner.features.encoder import Encoder
from captioner.features.store import FeatureTable

PHOTOS_AT_ONCE = 512


def nearest(
    features: FeatureTable, encoder: Encoder, rows: Sequence[int], among: Sequence[int], count: int
) -> list[list[int]]:
    """For each of `rows`, the indices in `among` of its `count` nearest neighbours by cosine similarity."""
    if not count or not rows:
        return [[] for _ in rows]
    others = _summaries(features, encoder, among).T
    chunks = _summaries(features, encoder, rows).split(PHOTOS_AT_ONCE)
    return [places for chunk in chunks for places in (chunk @ others).topk(min(count, len(among))).indices.tolist()]


def _summaries(features: FeatureTable, encoder: Encoder, rows: Sequence[int]) -> Tensor:
    means = np.stack([encoder.global_regions(features[row]).mean(axis=0, dtype=np.float32) for row in rows])
    return functional.normalize(torch.from_numpy(means), dim=1)
