"""All that search, sampling and the losses know about a network."""

from typing import NamedTuple, Protocol, Self

import torch
from torch import Tensor

State = tuple[Tensor, ...]  # each (rows, ...), so that a search can reorder and drop rows


class RegionBatch(NamedTuple):
    regions: Tensor  # (photos, regions, width)
    mask: Tensor  # (photos, regions), false for padding

    def to(self, device: torch.device) -> Self:
        return type(self)(self.regions.to(device, non_blocking=True), self.mask.to(device, non_blocking=True))


class Reading(Protocol):
    """A decoder that has read a batch of photos. Any number of rows can share a photo."""

    def start(self, rows: int) -> State: ...

    def step(self, photos: Tensor, words: Tensor, state: State, parents: Tensor | None = None) -> tuple[Tensor, State]:
        """Logits (rows, vocabulary) of what follows `words`. `photos` gives each row's place in the batch.

        `parents` gives each row's place in `state`, where several rows go on from one.
        """


class Decoder(Protocol):
    def read(self, batch: RegionBatch, expected_steps: int = 0) -> Reading:
        """`expected_steps`, a photo's rows times their length, tells how much is worth computing ahead."""

    def log_likelihood(self, batch: RegionBatch, tokens: Tensor, lengths: Tensor) -> Tensor:
        """The sum over one caption a photo. `lengths` counts the closing boundary; both tensors are on the CPU."""
