"""Which examples make up each batch. That depends only on the seed and the iteration, so a run can resume anywhere."""

from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")


class Stream(Generic[T]):
    """Endless passes over `items`, each in its own order."""

    def __init__(self, items: Sequence[T], seed: Sequence[int]) -> None:
        self.items, self.seed = items, seed
        self._epoch = -1
        self._order: NDArray[np.int64] = np.arange(0)

    def __getitem__(self, position: int) -> T:
        epoch, place = divmod(position, len(self.items))
        if epoch != self._epoch:
            self._epoch, self._order = epoch, np.random.default_rng([*self.seed, epoch]).permutation(len(self.items))
        return self.items[int(self._order[place])]


class Mixture(Generic[T]):
    """Paired examples with a fixed share of extra ones: synthetic in step II, and partial in step III."""

    def __init__(
        self, paired: Sequence[T], extra: Sequence[T], share: float | None, batch: int, seed: Sequence[int]
    ) -> None:
        self.paired, self.extra = Stream(paired, [*seed, 0]), Stream(extra, [*seed, 1])
        self.share = share if share is not None and extra else len(extra) / (len(paired) + len(extra))
        self.batch = batch

    def __getitem__(self, iteration: int) -> list[T]:
        start, end = iteration * self.batch, (iteration + 1) * self.batch
        extra_start, extra_end = int(start * self.share), int(end * self.share)
        paired = [self.paired[position] for position in range(start - extra_start, end - extra_end)]
        return paired + [self.extra[position] for position in range(extra_start, extra_end)]
