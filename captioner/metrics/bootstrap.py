"""Percentile bootstrap over photos. Every score is a function of sums of per-photo statistics, so this is cheap."""

import numpy as np

from captioner.metrics.cider import Floats

CONFIDENCE = 95
SEED = 0


def resampled_sums(statistics: Floats, resamples: int) -> Floats:
    """Sum (photos, statistics) over the photos: row 0 for the photos as they are, then one row for each resample.

    The draws depend only on the number of photos, so two systems are resampled alike.
    """
    photos = len(statistics)
    generator = np.random.default_rng(SEED)
    draws = (np.bincount(generator.integers(photos, size=photos), minlength=photos) for _ in range(resamples))
    return np.stack([statistics.sum(axis=0), *(draw @ statistics for draw in draws)])


def resampled_means(scores: Floats, resamples: int) -> Floats:
    return resampled_sums(scores[:, None], resamples)[:, 0] / len(scores)


def interval(scores: Floats) -> list[float]:
    """The interval of a score that was computed from each row of `resampled_sums`."""
    tail = (100 - CONFIDENCE) / 2
    return [float(bound) for bound in np.percentile(scores[1:], [tail, 100 - tail])]
