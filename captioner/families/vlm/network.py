"""The pretrained model as a decoder. What is trained is its LoRA weights, and the rows of added words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from captioner.families.vlm.base import Base
from captioner.families.vlm.language import Language
from captioner.families.vlm.packing import pack
from captioner.families.vlm.pieces import Pieces
from captioner.families.vlm.reading import SharedReading
from captioner.features.encoder import RegionBatch

INNER_STOP_PENALTY = 20  # finite, so that a constraint can still say "St. Bernard"
FILLER_PENALTY = 20  # likewise
BAD_OPENINGS = ("I", "In", "Here", "We", "This", "It")  # "I can see", "In the foreground of this image"
# Until it is tuned, a base also says "There is a toilet", "The picture consists of" and "in the middle of the image".
UNTUNED_OPENINGS = ("There", "On", "At", "The", "These")
UNTUNED_FILLERS = ("image", "picture", "photo", "foreground")


class TunedDecoder:
    """To the search, a caption's full stop is its end. The model learns to write both, as `generate` needs."""

    def __init__(self, base: Base, network: Any) -> None:
        self.frame, self.end = base.frame, base.frame.end
        self.pieces = pieces = Pieces(base.processor.tokenizer, base.frame)
        self.language = language = Language(network, pieces.base_size)
        self._stops, self._never = (
            torch.tensor(ids, device=language.device) for ids in (pieces.stops, pieces.never_said)
        )
        self._closers = torch.cat([self._stops, self._stops.new_tensor([self.end])]).unique()
        self._never_first = self._tokens_of(pieces.encode(word) for word in BAD_OPENINGS)
        self._fillers = self._tokens_of([])
        self._around_picture = cache(base.around_picture)

    def curb_untuned_habits(self) -> None:
        """So that a caption begins with its subject, and does not speak of the picture."""
        self._never_first = self._tokens_of(self.pieces.encode(word) for word in (*BAD_OPENINGS, *UNTUNED_OPENINGS))
        self._fillers = self._tokens_of(ids for word in UNTUNED_FILLERS for ids in self.pieces.spellings(word))

    @contextmanager
    def asked(self, question: str, said: Sequence[int] = ()) -> Iterator[None]:
        usual, (before, after) = self.frame, self._around_picture(question)
        self.frame = usual._replace(before=before, after=[*after, *said])
        try:
            yield
        finally:
            self.frame = usual

    @contextmanager
    def steered(self, question: str, opening: str, avoided: Iterable[str], not_next: Iterable[str]) -> Iterator[None]:
        usual, pieces = (self._never, self._never_first), self.pieces
        self._never = torch.cat([self._never, self._tokens_of(ids for w in avoided for ids in pieces.spellings(w))])
        inner = self._never.new_tensor(sorted(pieces.continuing))  # or "is" could grow into "isn't"
        self._never_first = torch.cat([inner, self._tokens_of(ids for w in not_next for ids in pieces.spellings(w))])
        try:
            with self.asked(question, pieces.encode(opening)):
                yield
        finally:
            self._never, self._never_first = usual

    @torch.no_grad()
    def read(self, batch: RegionBatch, expected_steps: int = 0) -> SharedReading:
        return SharedReading(self.language, self.frame, batch, self._with_stops_as_end, expected_steps)

    def log_likelihood(self, batch: RegionBatch, tokens: Tensor, lengths: Tensor) -> Tensor:
        return self.caption_scores(batch, range(len(tokens)), tokens, lengths).sum()

    def caption_scores(self, batch: RegionBatch, photos: Sequence[int], tokens: Tensor, lengths: Tensor) -> Tensor:
        captions = [row[:length] for row, length in zip(tokens.tolist(), lengths.tolist(), strict=True)]
        closed = [[*row[:-1], self.pieces.full_stop, self.end] if row[-1] == self.end else row for row in captions]
        logits = self.logits_of(batch, photos, closed)
        targets = torch.tensor([(number, token) for number, row in enumerate(closed) for token in row]).to(
            logits.device
        )
        losses = functional.cross_entropy(logits.float(), targets[:, 1], reduction="none")
        return losses.new_zeros(len(closed)).index_add(0, targets[:, 0], -losses)

    def logits_of(self, batch: RegionBatch, photos: Sequence[int], captions: Sequence[Sequence[int]]) -> Tensor:
        """What the model expects at each token of each caption in turn."""
        return self.language.logits(self.outputs_of(batch, photos, captions))

    def outputs_of(self, batch: RegionBatch, photos: Sequence[int], captions: Sequence[Sequence[int]]) -> Tensor:
        inputs = [(photo, row[:-1]) for photo, row in zip(photos, captions, strict=True)]
        packed = pack(self.frame, batch.mask.sum(dim=1).tolist(), inputs, self.language.device)
        return self.language.read_packed(batch, packed).index_select(0, packed.predictors)

    def train(self, mode: bool = True) -> None:
        """The base stays as it is at inference, and the adapter has no dropout."""

    def parameters(self) -> Iterator[nn.Parameter]:
        return iter(self._trained().values())

    def state_dict(self) -> dict[str, Tensor]:
        return {name: parameter.detach() for name, parameter in self._trained().items()}

    @torch.no_grad()
    def load_state_dict(self, state_dict: Mapping[str, Tensor]) -> None:
        for name, parameter in self._trained().items():
            parameter.copy_(state_dict[name])

    def _trained(self) -> dict[str, nn.Parameter]:
        language = self.language
        trained = {name: each for name, each in language.layers.named_parameters() if each.requires_grad}
        if len(language.saying_rows):
            trained["saying_rows"] = language.saying_rows
            if not language.tied:
                trained["reading_rows"] = language.reading_rows
        return trained

    def _tokens_of(self, words: Iterable[Sequence[int]]) -> Tensor:
        """A word of several pieces cannot be barred, since its pieces are also parts of others."""
        return self._stops.new_tensor([ids[0] for ids in words if len(ids) == 1])

    def _with_stops_as_end(self, logits: Tensor, first: bool) -> Tensor:
        ending = logits[:, self._closers].float().logsumexp(dim=1)
        logits[:, self._stops] -= INNER_STOP_PENALTY
        logits[:, self._fillers] -= FILLER_PENALTY
        logits.index_fill_(1, self._never, -torch.inf)
        logits[:, self.end] = ending
        if first:
            logits.index_fill_(1, self._never_first, -torch.inf)
        return logits
