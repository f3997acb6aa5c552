"""All that the steps, losses, search and rewards know of a captioner's tokenizer and network."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

import torch
from torch import Tensor, nn

from captioner.features.encoder import RegionBatch
from synth.core.hardware import can_drop_rows


class Tokenizer(Protocol):
    @property
    def continuing(self) -> frozenset[int]:
        """The tokens that carry on the word before them. There are none if every token is a word."""

    def encode(self, caption: str) -> list[int]:
        """Without the end."""

    def text(self, ids: Iterable[int]) -> str: ...

    def spellings(self, phrase: str) -> list[tuple[int, ...]]:
        """The ways to say it inside a caption. There are none if the model lacks a word."""


class Reading(Protocol):
    """A decoder that has read a batch of photos. Any number of rows can share a photo, and the state is its own."""

    def start(self, photos: Tensor) -> Any:
        """The state of one row for each of `photos`, which are places in the batch."""

    def step(self, photos: Tensor, tokens: Tensor, state: Any, parents: Tensor | None = None) -> tuple[Tensor, Any]:
        """Logits (rows, vocabulary) of what follows `tokens`, with -inf for what is never said, and the next state.

        At the first step, `tokens` are all the end. `parents` gives each row's place in `state`, where rows branch.
        """

    def select(self, state: Any, rows: Tensor) -> Any: ...


class Decoder(Protocol):
    """The last four methods are those of a torch module, and cover only what is trained."""

    end: int  # the token that ends a caption, and pads it

    def read(self, batch: RegionBatch, expected_steps: int = 0) -> Reading:
        """`expected_steps`, a photo's rows times their length, tells how much is worth computing ahead."""

    def log_likelihood(self, batch: RegionBatch, tokens: Tensor, lengths: Tensor) -> Tensor:
        """The sum over one caption a photo. `lengths` counts the end; both tensors are on the CPU."""

    def train(self, mode: bool = True) -> object: ...

    def parameters(self) -> Iterator[nn.Parameter]: ...

    def state_dict(self) -> Mapping[str, Tensor]: ...

    def load_state_dict(self, state_dict: Mapping[str, Tensor]) -> object: ...


@runtime_checkable
class PackingDecoder(Decoder, Protocol):
    """One for which reading a photo is dear. Its batches count photos, and its `Reading` keeps no gradient."""

    def caption_scores(self, batch: RegionBatch, photos: Sequence[int], tokens: Tensor, lengths: Tensor) -> Tensor:
        """The log-probability of each caption. `photos` gives its place in the batch; the rest is as above."""


def drops_rows(decoder: Decoder, device: torch.device) -> bool:
    """Whether finished captions are worth taking out. A packing decoder waits for its device at each step anyway."""
    return can_drop_rows(device) or isinstance(decoder, PackingDecoder)
