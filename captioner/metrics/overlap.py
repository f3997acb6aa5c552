"""Scores of word overlap between tokenised captions and their references, as pycocoevalcap defines them."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np

from captioner.metrics.cider import CiderReward, Floats

Tokens = Sequence[str]
BLEU_ORDERS = 4
ROUGE_BETA = 1.2


def cider_by_photo(captions: Sequence[Tokens], references: Sequence[Sequence[Tokens]]) -> Floats:
    """CIDEr-D, with document frequencies from these references."""
    ids: defaultdict[str, int] = defaultdict(count().__next__)
    reward = CiderReward([[[ids[word] for word in reference] for reference in photo] for photo in references])
    return reward.score([[ids[word] for word in caption] for caption in captions], np.arange(len(captions)))


def bleu4(captions: Sequence[Tokens], references: Sequence[Sequence[Tokens]]) -> float:
    """Corpus BLEU-4, with the brevity penalty taken from each photo's closest reference length."""
    matched, guessed = np.zeros(BLEU_ORDERS), np.zeros(BLEU_ORDERS)
    reference_length = 0
    for caption, photo in zip(captions, references, strict=True):
        reference_length += min((abs(len(reference) - len(caption)), len(reference)) for reference in photo)[1]
        for order in range(BLEU_ORDERS):
            grams = _ngram_counts(caption, order + 1)
            allowed = [_ngram_counts(reference, order + 1) for reference in photo]
            matched[order] += sum(min(times, max(each[gram] for each in allowed)) for gram, times in grams.items())
            guessed[order] += grams.total()
    if not matched.all():
        return 0.0
    return math.exp(np.log(matched / guessed).mean() + min(0.0, 1 - reference_length / guessed[0]))


def rouge_l(caption: Tokens, references: Sequence[Tokens]) -> float:
    """The F-measure of the best precision and the best recall of a longest common subsequence."""
    common = [_longest_common_subsequence(caption, reference) for reference in references]
    if not any(common):
        return 0.0
    precision = max(common) / len(caption)
    recall = max(length / len(reference) for length, reference in zip(common, references, strict=True) if length)
    return (1 + ROUGE_BETA**2) * precision * recall / (recall + ROUGE_BETA**2 * precision)


def _ngram_counts(tokens: Tokens, order: int) -> Counter[tuple[str, ...]]:
    return Counter(zip(*(tokens[start:] for start in range(order)), strict=False))


def _longest_common_subsequence(first: Tokens, second: Tokens) -> int:
    """The bit-parallel method: one integer holds a row of the usual table, with a zero wherever the row rises."""
    places: defaultdict[str, int] = defaultdict(int)
    for place, word in enumerate(first):
        places[word] |= 1 << place
    row = everything = (1 << len(first)) - 1
    for word in second:
        matches = row & places[word]
        row = ((row + matches) | (row - matches)) & everything
    return len(first) - row.bit_count()
