"""Finds the paired photos that look most like each partial photo. Their captions say what such a scene holds."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from captioner.features.extractor import FeatureSettings
from captioner.features.store import FeatureTable

PHOTOS_AT_ONCE = 512


def nearest(
    features: FeatureTable, settings: FeatureSettings, rows: Sequence[int], among: Sequence[int], count: int
) -> list[list[int]]:
    """For each of `rows`, the places in `among` of the `count` most similar by cosine."""
    if not count or not rows:
        return [[] for _ in rows]
    others = _summaries(features, settings, among).T
    chunks = _summaries(features, settings, rows).split(PHOTOS_AT_ONCE)
    return [places for chunk in chunks for places in (chunk @ others).topk(min(count, len(among))).indices.tolist()]


def _summaries(features: FeatureTable, settings: FeatureSettings, rows: Sequence[int]) -> Tensor:
    whole = slice(1 if settings.extractor == "backbone" else None)  # a backbone's first region is the whole photo
    means = np.stack([features[row][whole].mean(axis=0, dtype=np.float32) for row in rows])
    return functional.normalize(torch.from_numpy(means), dim=1)
