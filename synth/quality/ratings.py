"""The judge's ratings of hosts and donors: the means of what it said about their finished pairs.

How a whole picture fits its captions depends mostly on the host, and how a paste looks close up mostly on the donor.
So a few pairs of each predict the judge's opinion of the others.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

# Standard deviations in log-odds, among the pairs of one host or donor, rounded from 3,000 pairs on coco-sample.
SCENE_SPREAD, CLOSE_UP_SPREAD = 2.0, 1.1
UNSEEN = 99.0  # log-odds that raise no doubt


class Ratings:
    """Running means of lists of log-odds, in each of which a higher value is better."""

    def __init__(self, spread: float) -> None:
        self._spread = spread
        self._odds: defaultdict[Hashable, list[Sequence[float]]] = defaultdict(list)
        self._means: dict[Hashable, list[float]] = {}

    def add(self, source: Hashable, odds: Sequence[float]) -> None:
        self._odds[source].append(odds)
        self._means[source] = np.mean(self._odds[source], axis=0).round(2).tolist()

    def looks(self, source: Hashable) -> int:
        return len(self._odds[source])

    def mean(self, source: Hashable, length: int, errors: float = 0) -> list[float]:
        """`length` values, each moved by that many standard errors."""
        if source not in self._means:
            return [UNSEEN] * length
        return [mean + errors * self._spread / math.sqrt(self.looks(source)) for mean in self._means[source]]
