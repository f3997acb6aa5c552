"""The pretrained model as a decoder. It trains LoRA weights, added words' embeddings, and steering vectors."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from captioner.families.vlm.base import Base
from captioner.families.vlm.language_model import LanguageModel
from captioner.families.vlm.packing import pack
from captioner.families.vlm.step_decoder import CachedStepDecoder
from captioner.families.vlm.tokenizer import SubwordTokenizer
from captioner.features.encoder import RegionBatch

INNER_STOP_PENALTY = 20  # finite, so that a constraint can still say "St. Bernard"
FILLER_PENALTY = 20  # finite too, for `--must photo`
BAD_OPENINGS = ("I", "In", "Here", "We", "This", "It")  # "I can see", "In the foreground of this image"
# Until it is tuned, a base also says "There is a toilet", "The picture consists of" and "in the middle of the image".
UNTUNED_OPENINGS = ("There", "On", "At", "The", "These")
UNTUNED_FILLERS = ("image", "picture", "photo", "foreground")
READING = ("says", "saying", "reads", "word", '"')  # at one tile a photo, it misreads most signs


class TunedDecoder:
    """The search treats a full stop as the end token. Training teaches both in turn, as `generate` needs."""

    def __init__(self, base: Base, network: Any) -> None:
        self.template, self.end = base.template, base.template.end
        self.tokenizer = tokenizer = SubwordTokenizer(base.processor.tokenizer, base.template)
        self.lm = lm = LanguageModel(network, tokenizer.base_size)
        self._stops, self._banned = (torch.tensor(ids, device=lm.device) for ids in (tokenizer.stops, tokenizer.banned))
        self._closers = torch.cat([self._stops, self._stops.new_tensor([self.end])]).unique()
        self.banned_first = self._tokens_of(tokenizer.encode(word) for word in BAD_OPENINGS)
        self.fillers = self._tokens_of([])
        self.untuned = False
        self._prompt_tokens = cache(base.prompt_tokens)

    def ban_untuned_phrases(self) -> None:
        """So that a caption begins with its subject, and does not speak of the picture."""
        self.banned_first = self._tokens_of(self.tokenizer.encode(word) for word in (*BAD_OPENINGS, *UNTUNED_OPENINGS))
        self.fillers, self.untuned = self._spelling((*UNTUNED_FILLERS, *READING)), True

    def answer_freely(self, prompt: str) -> None:
        """With no phrase banned, and no end at a full stop."""
        before, after = self._prompt_tokens(prompt)
        self.template = self.template._replace(before=before, after=after)
        self.banned_first = self.fillers = self._stops = self._tokens_of([])
        self._closers, self.tokenizer.verbatim = self._stops.new_tensor([self.end]), True

    @contextmanager
    def asked(self, question: str) -> Iterator[None]:
        usual, (before, after) = self.template, self._prompt_tokens(question)
        self.template = usual._replace(before=before, after=after)
        try:
            yield
        finally:
            self.template = usual

    @torch.no_grad()
    def prefill(self, batch: RegionBatch, expected_steps: int = 0) -> CachedStepDecoder:
        return CachedStepDecoder(self.lm, self.template, batch, self._with_stops_as_end, expected_steps)

    def log_likelihood(self, batch: RegionBatch, tokens: Tensor, lengths: Tensor) -> Tensor:
        return self.caption_scores(batch, range(len(tokens)), tokens, lengths).sum()

    def caption_scores(self, batch: RegionBatch, photos: Sequence[int], tokens: Tensor, lengths: Tensor) -> Tensor:
        captions = [row[:length] for row, length in zip(tokens.tolist(), lengths.tolist(), strict=True)]
        closed = [[*row[:-1], self.tokenizer.full_stop, self.end] if row[-1] == self.end else row for row in captions]
        logits = self.logits_of(batch, photos, closed)
        targets = torch.tensor([(number, token) for number, row in enumerate(closed) for token in row]).to(
            logits.device
        )
        losses = functional.cross_entropy(logits.float(), targets[:, 1], reduction="none")
        return losses.new_zeros(len(closed)).index_add(0, targets[:, 0], -losses)

    def log_probs(self, batch: RegionBatch, photos: Sequence[int], captions: Sequence[Sequence[int]]) -> list[Tensor]:
        return list(self.logits_of(batch, photos, captions).float().log_softmax(dim=1).split([*map(len, captions)]))

    def logits_of(self, batch: RegionBatch, photos: Sequence[int], captions: Sequence[Sequence[int]]) -> Tensor:
        """The logits for each token of each caption, concatenated."""
        return self.lm.logits(self.hidden_states(batch, photos, captions))

    def hidden_states(self, batch: RegionBatch, photos: Sequence[int], captions: Sequence[Sequence[int]]) -> Tensor:
        inputs = [(photo, row[:-1]) for photo, row in zip(photos, captions, strict=True)]
        packed = pack(self.template, batch.mask.sum(dim=1).tolist(), inputs, self.lm.device)
        return self.lm.forward_packed(batch, packed).index_select(0, packed.predictors)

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
        lm = self.lm
        trained = {name: each for name, each in lm.layers.named_parameters() if each.requires_grad}
        if len(lm.new_output_embeddings) and not lm.steering:  # saved checkpoints have these two keys
            trained["saying_rows"] = lm.new_output_embeddings
            if not lm.tied:
                trained["reading_rows"] = lm.new_input_embeddings
        if lm.steering:
            trained["steering"] = lm.steering.parameter
        return trained

    def _tokens_of(self, words: Iterable[Sequence[int]]) -> Tensor:
        """Only words of one token can be banned, since the tokens of a longer word also spell others."""
        return self._stops.new_tensor([ids[0] for ids in words if len(ids) == 1])

    def _spelling(self, words: Iterable[str]) -> Tensor:
        return self._tokens_of(ids for word in words for ids in self.tokenizer.spellings(word))

    def _with_stops_as_end(self, logits: Tensor, first: bool) -> Tensor:
        ending = logits[:, self._closers].float().logsumexp(dim=1)
        logits[:, self._stops] -= INNER_STOP_PENALTY
        logits[:, self.fillers] -= FILLER_PENALTY
        logits.index_fill_(1, self._banned, -torch.inf)
        logits[:, self.end] = ending
        if first:
            logits.index_fill_(1, self.banned_first, -torch.inf)
        return logits
