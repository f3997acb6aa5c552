"""The reward of SCST-F1: CIDEr-D, plus α times a term for naming the right novel objects."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from captioner.decoding.constraints import Constraint
from captioner.metrics.cider import CiderReward
from captioner.words.vocabulary import BOUNDARY

Tokens = NDArray[np.int64]  # (captions, words), padded with the boundary


@dataclass(frozen=True)
class Target:
    """What the captions of one photo are measured against."""

    row: int  # in the feature table
    captions: Sequence[Sequence[int]]  # a paired photo's own, or a partial photo's pseudo-labels and borrowed captions
    labels: frozenset[str] = frozenset()  # must be named; a paired photo has none
    present: frozenset[str] = frozenset()  # may be named at no charge
    weight: float = 1  # of CIDEr-D


class Reward:
    def __init__(
        self,
        targets: Sequence[Target],
        corpus: Sequence[Target],
        novel: Mapping[str, Constraint],
        alpha: float,
        bad_endings: Collection[int] = (),
    ) -> None:
        """Document frequencies come from `corpus`. `bad_endings` are stripped from a caption before it is scored."""
        self.cider = CiderReward(_closed(targets), _closed(corpus))
        self.forms, self.alpha = list(novel.values()), alpha
        self.labels = np.array([[name in target.labels for name in novel] for target in targets], dtype=bool)
        self.absent = ~self.labels & ~np.array([[name in target.present for name in novel] for target in targets], bool)
        self.weights = np.array([target.weight for target in targets])
        self.endings = np.array([BOUNDARY, *bad_endings])

    def __call__(self, photos: NDArray[np.int64], tokens: Tokens) -> NDArray[np.float64]:
        """The reward of each caption; `photos` gives the place of its target."""
        trailing = np.logical_and.accumulate(np.isin(tokens, self.endings)[:, ::-1], axis=1)[:, ::-1]
        tokens = np.where(trailing, BOUNDARY, tokens)
        # The closing boundary is scored as a word, so that stopping in mid-phrase does not pay.
        lengths = np.minimum((~trailing).sum(axis=1) + 1, tokens.shape[1])
        cider = self.cider.score(photos, tokens, lengths)
        reward: NDArray[np.float64] = self.weights[photos] * cider + self.alpha * self.naming(photos, tokens)
        return reward

    def naming(self, photos: NDArray[np.int64], tokens: Tokens) -> NDArray[np.float64]:
        """From +1 for naming all labels to -1 for naming none, less 1 for each absent object that is named."""
        named = np.zeros((len(tokens), len(self.forms)), dtype=bool)
        for column, forms in enumerate(self.forms):
            for form in forms:
                if len(form) <= tokens.shape[1]:
                    windows = np.lib.stride_tricks.sliding_window_view(tokens, len(form), axis=1)
                    named[:, column] |= (windows == form).all(axis=2).any(axis=1)
        labels = self.labels[photos]
        balance = (named & labels).sum(axis=1) - (~named & labels).sum(axis=1)
        false_mentions = (named & self.absent[photos]).sum(axis=1)
        term: NDArray[np.float64] = balance / np.maximum(1, labels.sum(axis=1)) - false_mentions
        return term


def _closed(targets: Sequence[Target]) -> list[list[list[int]]]:
    return [[[*caption, BOUNDARY] for caption in target.captions] for target in targets]
