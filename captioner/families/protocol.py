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
        """The subword tokens that continue a word, as "bra" does after "ze". A word-level tokenizer has none."""

    def encode(self, caption: str) -> list[int]:
        """The caption's token ids, without the end token."""

    def text(self, ids: Iterable[int]) -> str: ...

    def spellings(self, phrase: str) -> list[tuple[int, ...]]:
        """The token sequences that spell it in mid-sentence: none if the vocabulary lacks one of its words."""


class StepDecoder(Protocol):
    """Decodes a batch of photos one token at a time. A row is one caption, and many rows can share a photo."""

    def start(self, photos: Tensor) -> Any:
        """The first state, with a row for each of `photos`, which are indices into the batch."""

    def step(self, photos: Tensor, tokens: Tensor, state: Any, parents: Tensor | None = None) -> tuple[Tensor, Any]:
        """Logits (rows, vocabulary) of what follows `tokens`, with -inf for banned tokens, and the next state.

        At the first step, `tokens` are all the end token. Where beams branch, `parents` is each row's index in `state`.
        """

    def select(self, state: Any, rows: Tensor) -> Any: ...


class Decoder(Protocol):
    """The last four methods are those of a torch module, and cover only what is trained."""

    end: int  # the token that ends a caption, and pads it

    def prefill(self, batch: RegionBatch, expected_steps: int = 0) -> StepDecoder:
        """Compute what depends only on the photos. `expected_steps` is a photo's rows times their likely length."""

    def log_likelihood(self, batch: RegionBatch, tokens: Tensor, lengths: Tensor) -> Tensor:
        """Summed over one caption a photo. `lengths` counts the end token; both tensors are on the CPU."""

    def train(self, mode: bool = True) -> object: ...

    def parameters(self) -> Iterator[nn.Parameter]: ...

    def state_dict(self) -> Mapping[str, Tensor]: ...

    def load_state_dict(self, state_dict: Mapping[str, Tensor]) -> object: ...


@runtime_checkable
class PackingDecoder(Decoder, Protocol):
    """Scores all of a photo's captions in one pass, since the photo's tokens are most of the cost.

    Its batch sizes count photos, and its `StepDecoder` keeps no gradient.
    """

    def caption_scores(self, batch: RegionBatch, photos: Sequence[int], tokens: Tensor, lengths: Tensor) -> Tensor:
        """The log-probability of each caption. `photos` gives each one's index in the batch."""

    def log_probs(self, batch: RegionBatch, photos: Sequence[int], captions: Sequence[Sequence[int]]) -> list[Tensor]:
        """For each caption, (tokens, vocabulary): the prediction of each of its tokens. It may stop anywhere."""


def drops_rows(decoder: Decoder, device: torch.device) -> bool:
    """Whether to take finished captions out of the batch. A packing decoder syncs with a GPU at each step anyway."""
    return can_drop_rows(device) or isinstance(decoder, PackingDecoder)
