"""The losses. Each splits into a batch, which is made ahead on the CPU, and its loss.

A process gets its share of the batch and divides by the size of the whole, so the processes' gradients add up to
those of one process.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from captioner import processes
from captioner.decoding.sampling import sample
from captioner.families.protocol import Decoder, PackingDecoder, Tokenizer
from captioner.features.encoder import RegionBatch
from captioner.features.store import FeatureTable
from captioner.metrics.cider import Floats, Integers
from captioner.training.mixture import Mixture
from captioner.training.reward import Reward, Target

Curves = dict[str, float]  # this process's part of each mean


class Example(NamedTuple):
    row: int  # in the feature table
    words: Sequence[int]


class Batch(NamedTuple):
    regions: RegionBatch
    targets: Tensor  # stays on the CPU: padded captions, or the places of the photos' targets


class Objective(Protocol):
    def batch(self, iteration: int) -> Batch: ...

    def loss(self, decoder: Any, batch: Batch) -> tuple[Tensor, Curves]: ...


@dataclass
class CrossEntropy:
    features: FeatureTable
    examples: Mixture[Example]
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
    """Each of `photos` is all the examples of one photo, and counts the same however many they are."""

    features: FeatureTable
    photos: Mixture[Sequence[Example]]
    max_words: int
    end: int

    def batch(self, iteration: int) -> Batch:
        photos = processes.my_share(self.photos[iteration])
        captions = [(place, each.words[: self.max_words]) for place, photo in enumerate(photos) for each in photo]
        rows = [[place, *words, *[self.end] * (self.max_words + 1 - len(words))] for place, words in captions]
        return Batch(RegionBatch.of([self.features[photo[0].row] for photo in photos]), torch.tensor(rows))

    def loss(self, decoder: PackingDecoder, batch: Batch) -> tuple[Tensor, Curves]:
        places, tokens = batch.targets[:, 0], batch.targets[:, 1:]
        scores = decoder.caption_scores(batch.regions, places.tolist(), tokens, (tokens != self.end).sum(dim=1) + 1)
        return -(scores / places.bincount()[places].to(scores)).sum() / self.photos.batch, {}


@dataclass
class SelfCritical:
    """The policy gradient (Rennie et al. 2017): push up the samples that beat a baseline, and down the rest."""

    features: FeatureTable
    targets: Sequence[Target]
    places: Mixture[int]
    reward: Reward
    tokenizer: Tokenizer
    max_words: int
    samples: int
    baseline: Literal["others", "greedy"]

    def batch(self, iteration: int) -> Batch:
        places = processes.my_share(self.places[iteration])
        return Batch(RegionBatch.of([self.features[self.targets[place].row] for place in places]), torch.tensor(places))

    def loss(self, decoder: Decoder, batch: Batch) -> tuple[Tensor, Curves]:
        places = batch.targets.numpy()
        tokens, log_probabilities = sample(decoder, batch.regions, self.samples, self.max_words)
        rewards = self._rewards(places.repeat(self.samples), tokens, decoder.end).reshape(-1, self.samples)
        if self.baseline == "others":
            baselines = (rewards.sum(axis=1, keepdims=True) - rewards) / (self.samples - 1)
        else:
            with torch.no_grad():
                likeliest = sample(decoder, batch.regions, 1, self.max_words, greedy=True).tokens
            baselines = self._rewards(places, likeliest, decoder.end)[:, None]
        advantages = torch.from_numpy(rewards - baselines).flatten().to(log_probabilities)
        photos = self.places.batch
        curves = {"reward": rewards.mean(axis=1).sum() / photos, "baseline": baselines.mean(axis=1).sum() / photos}
        return -(advantages * log_probabilities).sum() / (photos * self.samples), curves

    def _rewards(self, places: Integers, tokens: Tensor, end: int) -> Floats:
        return self.reward(
            places, [self.tokenizer.text(each for each in row if each != end) for row in tokens.tolist()]
        )
