"""The losses. Each has `batch`, which is prefetched on the CPU, and `loss`.

A process gets its share of the batch and divides by the size of the whole, so the processes' gradients add up to
those of one process.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from captioner.decoding.sampling import sample
from captioner.families.protocol import Decoder, PackingDecoder, Tokenizer
from captioner.features.encoder import RegionBatch
from captioner.features.store import FeatureTable
from captioner.training.mixture import Mixture
from captioner.training.reward import Reward, Target
from synth.core import processes

Curves = dict[str, float]  # this process's part of each mean
Loss = Tensor | Iterator[Tensor]  # or its terms, for gradient accumulation


class TokenizedCaption(NamedTuple):
    row: int  # in the feature table
    words: Sequence[int]


class Batch(NamedTuple):
    regions: RegionBatch
    targets: Tensor  # stays on the CPU: padded captions, or the indices of the photos' targets


class Objective(Protocol):
    def batch(self, iteration: int) -> Batch: ...

    def loss(self, decoder: Any, batch: Batch) -> tuple[Loss, Curves]: ...


@dataclass
class CrossEntropy:
    features: FeatureTable
    examples: Mixture[TokenizedCaption]
    max_words: int
    end: int

    def batch(self, iteration: int) -> Batch:
        examples = processes.my_share(self.examples[iteration])
        tokens = np.full((len(examples), self.max_words + 1), self.end)
        for row, example in zip(tokens, examples, strict=True):
            words = example.words[: self.max_words]
            row[: len(words)] = words
        return Batch(RegionBatch.of([self.features[example.row] for example in examples]), torch.from_numpy(tokens))

    def loss(self, decoder: Decoder, batch: Batch) -> tuple[Tensor, Curves]:
        lengths = (batch.targets != self.end).sum(dim=1) + 1
        return -decoder.log_likelihood(batch.regions, batch.targets, lengths) / self.examples.batch, {}


@dataclass
class PackedCrossEntropy:
    """Scores all of a photo's captions in one pass. Each photo has the same weight, however many captions it has."""

    features: FeatureTable
    photos: Mixture[Sequence[TokenizedCaption]]
    max_words: int
    end: int
    photos_at_once: int | None = None

    def batch(self, iteration: int) -> Batch:
        photos = processes.my_share(self.photos[iteration])
        rows = _packed([[each.words for each in photo] for photo in photos], self.max_words, self.end)
        return Batch(RegionBatch.of([self.features[photo[0].row] for photo in photos]), rows)

    def loss(self, decoder: PackingDecoder, batch: Batch) -> tuple[Loss, Curves]:
        weights = -_shares(batch.targets) / self.photos.batch
        return _terms(decoder, batch.regions, batch.targets, weights, self.photos_at_once), {}


@dataclass
class SelfCritical:
    """The policy gradient (Rennie et al. 2017): push up the samples that beat a baseline, and down the rest.

    A sample's baseline is the mean reward of the photo's other samples, which needs no greedy decoding.
    """

    features: FeatureTable
    targets: Sequence[Target]
    places: Mixture[int]
    reward: Reward
    tokenizer: Tokenizer
    max_words: int
    samples: int
    temperature: float

    def batch(self, iteration: int) -> Batch:
        places = processes.my_share(self.places[iteration])
        return Batch(RegionBatch.of([self.features[self.targets[place].row] for place in places]), torch.tensor(places))

    def loss(self, decoder: Decoder, batch: Batch) -> tuple[Loss, Curves]:
        tokens, log_probabilities = sample(decoder, batch.regions, self.samples, self.max_words, self.temperature)
        advantages, curves = self._advantages(batch, tokens, decoder.end)
        gain = (advantages.to(log_probabilities) * log_probabilities).sum()
        return -gain / (self.places.batch * self.samples), curves

    def _advantages(self, batch: Batch, tokens: Tensor, end: int) -> tuple[Tensor, Curves]:
        captions = [self.tokenizer.text(each for each in row if each != end) for row in tokens.tolist()]
        rewards = self.reward(batch.targets.numpy().repeat(self.samples), captions).reshape(-1, self.samples)
        baselines = (rewards.sum(axis=1, keepdims=True) - rewards) / (self.samples - 1)
        photos = self.places.batch
        curves = {"reward": rewards.mean(axis=1).sum() / photos, "baseline": baselines.mean(axis=1).sum() / photos}
        return torch.from_numpy(rewards - baselines).flatten(), curves


@dataclass
class PackedSelfCritical(SelfCritical):
    """Samples without a gradient, and then scores a photo's samples in one pass, with the captions that it imitates.

    A few hundred updates by the reward alone are mostly noise, so cross-entropy on those captions keeps it fluent.
    """

    imitated: Sequence[Sequence[str]]  # for each target
    imitation: float  # the weight of their cross-entropy
    photos_at_once: int | None = None

    def loss(self, decoder: Any, batch: Batch) -> tuple[Loss, Curves]:
        with torch.no_grad():
            tokens = sample(decoder, batch.regions, self.samples, self.max_words, self.temperature).tokens
        advantages, curves = self._advantages(batch, tokens, decoder.end)
        rows = torch.cat([torch.arange(len(tokens))[:, None] // self.samples, tokens.cpu()], dim=1)
        weights = advantages.float() / self.samples
        if self.imitation:
            captions = [[*map(self.tokenizer.encode, self.imitated[place])] for place in batch.targets.tolist()]
            shown = _packed(captions, self.max_words - 1, decoder.end)
            rows, weights = torch.cat([rows, shown]), torch.cat([weights, self.imitation * _shares(shown)])
        return _terms(decoder, batch.regions, rows, -weights / self.places.batch, self.photos_at_once), curves


def _packed(photos: Sequence[Sequence[Sequence[int]]], max_words: int, end: int) -> Tensor:
    """A row for each caption: its photo's index, then its tokens, padded with at least one end token."""
    captions = [(place, words[:max_words]) for place, photo in enumerate(photos) for words in photo]
    return torch.tensor([[place, *words, *[end] * (max_words + 1 - len(words))] for place, words in captions])


def _terms(
    decoder: PackingDecoder, photos: RegionBatch, rows: Tensor, weights: Tensor, photos_at_once: int | None
) -> Iterator[Tensor]:
    """The weighted sum of the rows' log-probabilities, a few photos at a time."""
    size = photos_at_once or len(photos.mask)
    for number, part in enumerate(map(RegionBatch, photos.regions.split(size), photos.mask.split(size))):
        own = rows[:, 0] // size == number
        places, tokens = rows[own, 0] % size, rows[own, 1:]
        lengths = ((tokens != decoder.end).sum(dim=1) + 1).clamp(max=tokens.shape[1])  # the limit may have cut a sample
        scores = decoder.caption_scores(part, places.tolist(), tokens, lengths)
        yield (scores * weights[own].to(scores)).sum()


def _shares(rows: Tensor) -> Tensor:
    """Weights that make a mean of each photo's rows."""
    return 1 / rows[:, 0].bincount()[rows[:, 0]]
