"""The reward of SCST-F1: CIDEr-D, plus α times a term for naming the right novel objects."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from captioner.metrics.cider import CiderReward, Floats, Integers
from captioner.metrics.tokens import scoring_tokens
from synth.words.naming import NameMatcher

END = "."  # scored as a word, so that stopping in mid-phrase does not pay


@dataclass(frozen=True)
class Target:
    """What the captions of one photo are measured against."""

    row: int  # in the feature table
    captions: Sequence[str]  # a paired photo's own, or a partial photo's pseudo-labels and borrowed captions
    labels: frozenset[str] = frozenset()  # must be named; a paired photo has none
    present: frozenset[str] = frozenset()  # may be named without a penalty
    weight: float = 1  # of CIDEr-D


class Reward:
    def __init__(
        self,
        targets: Sequence[Target],
        corpus: Sequence[Target],
        novel: NameMatcher,
        alpha: float,
        bad_endings: Collection[str] = (),
        max_words: int | None = None,
    ) -> None:
        """Document frequencies come from `corpus`. `bad_endings` are stripped from a caption before it is scored."""
        self.targets, self.novel, self.alpha = targets, novel, alpha
        self.bad_endings, self.max_words = bad_endings, max_words
        self._numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self.cider = CiderReward(*([[*map(self._numbered, t.captions)] for t in each] for each in (targets, corpus)))

    def __call__(self, photos: Integers, captions: Sequence[str]) -> Floats:
        """The reward of each caption; `photos` gives the index of its target."""
        numbered = [self._numbered(caption, self.bad_endings)[: self.max_words] for caption in captions]
        weights = np.array([self.targets[photo].weight for photo in photos])
        reward: Floats = weights * self.cider.score(numbered, photos) + self.alpha * self.naming(photos, captions)
        return reward

    def naming(self, photos: Integers, captions: Sequence[str]) -> Floats:
        """From +1 for naming all labels to -1 for naming none, less 1 for each absent object that is named."""
        terms = []
        for photo, named in zip(photos, map(self.novel.named, captions), strict=True):
            labels, present = self.targets[photo].labels, self.targets[photo].present
            terms.append(
                (len(labels & named) - len(labels - named)) / max(1, len(labels)) - len(named - labels - present)
            )
        return np.array(terms)

    def _numbered(self, caption: str, bad_endings: Collection[str] = ()) -> list[int]:
        words = scoring_tokens(caption)
        while words and words[-1] in bad_endings:
            words.pop()
        return [self._numbers[word] for word in (*words, END)]
