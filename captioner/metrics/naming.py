"""F1: do captions name a novel object just when a reference does?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from captioner.metrics.bootstrap import resampled_sums
from captioner.metrics.cider import Floats
from synth.words.naming import NameMatcher


@dataclass(frozen=True)
class NamingCounts:
    """Numbers of photos, each (1 + resamples, classes)."""

    right: Floats
    named: Floats
    positive: Floats

    @classmethod
    def of(cls, named: NDArray[np.bool_], positive: NDArray[np.bool_], resamples: int = 0) -> "NamingCounts":
        """Count from two tables of (photos, classes): what the caption names, and what it should name."""
        statistics = np.hstack([named & positive, named, positive]).astype(np.float64)
        return cls(*np.hsplit(resampled_sums(statistics, resamples), 3))

    @property
    def precision(self) -> Floats:
        return self.right / np.maximum(self.named, 1)

    @property
    def recall(self) -> Floats:
        return self.right / np.maximum(self.positive, 1)

    @property
    def f1(self) -> Floats:
        return 2 * self.right / np.maximum(self.named + self.positive, 1)

    @property
    def macro_f1(self) -> Floats:
        """The mean over the classes that have a positive photo; the others have no recall."""
        mean: Floats = self.f1.sum(axis=1) / np.maximum((self.positive > 0).sum(axis=1), 1)
        return mean

    @property
    def micro_f1(self) -> Floats:
        pooled: Floats = 2 * self.right.sum(axis=1) / np.maximum((self.named + self.positive).sum(axis=1), 1)
        return pooled


def classes_named(photos: Sequence[Sequence[str]], novel: NameMatcher) -> NDArray[np.bool_]:
    """(photos, classes): whether any of a photo's captions names the class."""
    rows = [[name in named for name in novel.forms] for named in (novel.named(*captions) for captions in photos)]
    return np.array(rows, np.bool_).reshape(len(photos), len(novel.forms))
