"""The loss that teaches a decoder to say a kind's name just when its probe's score is high.

Each photo is shown twice, with its score moved to either side of a half. So nothing else in the photo predicts
the name, and the decoder cannot learn the shop or the hand in place of the kind. Away from the name, it must predict
what it did unsteered, or every caption would open with the name.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from captioner.families.model import Model
from captioner.families.probes import Probes
from captioner.families.protocol import PackingDecoder
from captioner.features.encoder import RegionBatch
from captioner.features.store import FeatureTable
from captioner.training.mixture import Stream
from captioner.training.objectives import Batch, Curves, Loss
from synth.core import processes

HIGH, LOW = (0.55, 1.0), (0.1, 0.45)  # the ranges of a moved score
CONTEXT_WEIGHT = 0.1  # of the words that lead to the name; more would wear the captions down to a few patterns
ANCHOR_TOKENS = 64  # the likeliest of the unsteered model's, which stand for its whole prediction


class NamedCaption(NamedTuple):
    row: int  # in the feature table
    kind: str
    tokens: Sequence[int]
    name: range  # of its tokens


def named_captions(model: Model, row: int, kinds: Sequence[str], tokens: Sequence[int]) -> Iterator[NamedCaption]:
    """One for each of `kinds` that the caption names."""
    tokenizer, tokens = model.tokenizer, list(tokens)
    for kind in kinds:
        forms = [cased for form in model.novel[kind] for cased in (form, form.title(), form.capitalize())]
        spellings = [list(ids) for form in forms for ids in (*tokenizer.spellings(form), tokenizer.encode(form))]
        spans = [
            range(start, start + len(ids))
            for start in range(len(tokens))
            for ids in sorted(spellings, key=len, reverse=True)
            if tokens[start : start + len(ids)] == ids
        ]
        if spans:
            yield NamedCaption(row, kind, tokens, spans[0])


@dataclass
class Naming:
    """The examples alternate between a high score and a low one, and the kinds take turns."""

    model: Model
    features: FeatureTable
    probes: Probes
    captions: Sequence[NamedCaption]
    size: int  # of a batch
    seed: Sequence[int]
    photos_at_once: int | None = None

    def __post_init__(self) -> None:
        self._anchors: dict[int, torch.return_types.topk] = {}
        by_kind = ([i for i, each in enumerate(self.captions) if each.kind == kind] for kind in self.probes.names)
        self._kinds = [Stream(places, [*self.seed, number]) for number, places in enumerate(by_kind) if places]

    def batch(self, iteration: int) -> Batch:
        photos, targets = [], []
        for position in processes.my_share(range(iteration * self.size, (iteration + 1) * self.size)):
            turn, low = divmod(position, 2)
            place = self._kinds[turn % len(self._kinds)][turn // len(self._kinds)]
            caption = self.captions[place]
            photo = self.features[caption.row]
            # A weak probe is scaled up, and its highest scores must not put the name in every place.
            high = HIGH[0], max(HIGH[1], self.probes.scores(photo, caption.kind).mean().item())
            score = np.random.default_rng([*self.seed, position]).uniform(*(LOW if low else high))
            photos.append(self.probes.with_score(photo, caption.kind, score))
            targets.append((place, low))
        mask = pad_sequence([torch.ones(len(photo), dtype=torch.bool) for photo in photos], batch_first=True)
        return Batch(RegionBatch(pad_sequence(photos, batch_first=True), mask), torch.tensor(targets))

    def loss(self, decoder: PackingDecoder, batch: Batch) -> tuple[Loss, Curves]:
        return self._terms(decoder, batch), {}

    def _terms(self, decoder: PackingDecoder, batch: Batch) -> Iterator[Tensor]:
        size, photos = self.photos_at_once or len(batch.targets), batch.regions
        parts = map(RegionBatch, photos.regions.split(size), photos.mask.split(size))
        for part, targets in zip(parts, batch.targets.split(size), strict=True):
            examples = [(self.captions[place], self._anchor(decoder, place), low) for place, low in targets.tolist()]
            tokens = [each.tokens[: each.name.stop] if low else each.tokens for each, _, low in examples]
            predictions = decoder.log_probs(part, range(len(tokens)), tokens)
            losses = [_loss(own, *example) for own, example in zip(predictions, examples, strict=True)]
            yield torch.stack(losses).sum() / self.size

    @torch.no_grad()
    def _anchor(self, decoder: PackingDecoder, place: int) -> torch.return_types.topk:
        if place not in self._anchors:
            caption = self.captions[place]
            photo = RegionBatch.of([self.features[caption.row]]).to(self.model.device)
            with self.model.unsteered():
                self._anchors[place] = decoder.log_probs(photo, [0], [caption.tokens])[0].topk(ANCHOR_TOKENS)
        return self._anchors[place]


def _loss(log_probs: Tensor, caption: NamedCaption, anchor: torch.return_types.topk, low: bool) -> Tensor:
    length, start = len(log_probs), caption.name.start
    scores = log_probs[range(length), list(caption.tokens[:length])]
    wanted = anchor.values[:length]
    divergence = (wanted.exp() * (wanted - log_probs.gather(1, anchor.indices[:length]))).sum(dim=1)
    if low:
        return divergence[:start].sum() - torch.log1p(-0.9999 * scores[start:].sum().exp())
    stop = caption.name.stop + 1  # the next token teaches that the name ends
    anchored = divergence[:start].sum() + divergence[stop:].sum()
    return anchored - scores[start:stop].sum() - CONTEXT_WEIGHT * scores[:start].sum()
