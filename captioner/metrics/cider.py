"""CIDEr-D for a whole batch of captions at once.

Every n-gram gets an exact number, one order at a time: an n-gram's key is the number of its first n - 1 tokens
beside its last token, and its own number is that key's rank among all keys. The references are then sorted arrays
of (photo, n-gram, reference) with counts, and scoring a batch is a few sorts and binary searches.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

ORDERS = 4
SIGMA = 6.0
SCALE = 10.0
TOKEN_BITS = 20
TOKEN_MASK = (1 << TOKEN_BITS) - 1

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
CaptionsByPhoto = Sequence[Sequence[Sequence[int]]]


@dataclass(frozen=True)
class _Order:
    """The references' n-grams of one length."""

    keys: Integers  # (n-grams + 1,) sorted; the last stands for any n-gram that was never seen
    idf: Floats  # (n-grams + 1,)
    entries: Integers  # sorted (photo * len(keys) + n-gram) * slots + the reference's place in its photo
    counts: NDArray[np.int32]  # (entries,)
    photo_starts: Integers  # (photos + 1,) into entries
    inverse_norms: Floats  # (references,)


class CiderReward:
    """CIDEr-D against each photo's references, on pycocoevalcap's scale of 0 to 10.

    Captions are token ids under 2**20. Document frequencies are fixed from `corpus`, by default the references.
    A photo with no reference scores 0.
    """

    def __init__(self, references: CaptionsByPhoto, corpus: CaptionsByPhoto | None = None) -> None:
        photos = references if corpus is None or corpus is references else [*references, *corpus]
        first_document = 0 if photos is references else len(references)
        documents = max(1, len(photos) - first_document)
        self._sizes = np.fromiter(map(len, photos), np.int64, len(photos))
        self._firsts = np.concatenate([[0], np.cumsum(self._sizes)])
        self._slots = int(self._sizes.max(initial=1))
        self._lengths = np.fromiter(map(len, chain.from_iterable(photos)), np.int64)
        tokens = np.fromiter(chain.from_iterable(chain.from_iterable(photos)), np.int64, self._lengths.sum())
        photo_of = np.repeat(np.arange(len(photos)), self._sizes)
        slot_of = np.arange(len(photo_of)) - self._firsts[photo_of]

        self._orders = []
        for seen, grams, captions in _ngrams(tokens, self._lengths):
            keys = np.append(seen, np.iinfo(np.int64).max)
            span = len(keys) * self._slots
            entries, counts = np.unique(
                photo_of[captions] * span + grams * self._slots + slot_of[captions], return_counts=True
            )
            starts = np.searchsorted(entries, np.arange(len(photos) + 1) * span)
            held = entries[starts[first_document] :] // self._slots
            frequency = np.bincount(held[np.diff(held, prepend=-1) > 0] % len(keys), minlength=len(keys))
            idf = np.log(documents) - np.log(np.maximum(frequency, 1))
            end = starts[len(references)]
            entries, kept = entries[:end].copy(), counts[:end].astype(np.int32)
            owners = self._firsts[entries // span] + entries % self._slots
            norms = _inverse_norms(owners, kept * idf[entries % span // self._slots], self._firsts[len(references)])
            self._orders.append(_Order(keys, idf, entries, kept, starts[: len(references) + 1], norms))

    def score(self, hypotheses: Sequence[Sequence[int]], photos: Integers) -> Floats:
        """Score `hypotheses[i]` against the references of photo `photos[i]`."""
        lengths = np.fromiter(map(len, hypotheses), np.int64)
        tokens = np.fromiter(chain.from_iterable(hypotheses), np.int64)
        total = np.zeros(len(photos))
        distinct_photos = np.unique(photos)
        known = np.zeros(1, np.int64)  # the references' number for each of the batch's n-grams of the order before
        for order, (keys, grams, captions) in zip(self._orders, _ngrams(tokens, lengths), strict=True):
            wanted = known[keys >> TOKEN_BITS] << TOKEN_BITS | keys & TOKEN_MASK
            known = np.searchsorted(order.keys, wanted)
            known[order.keys[known] != wanted] = len(order.keys) - 1

            cells, counts = np.unique(captions * len(keys) + grams, return_counts=True)
            captions, grams = np.divmod(cells, max(1, len(keys)))
            grams = known[grams]
            idf = order.idf[grams]
            inverse_norms = _inverse_norms(captions, counts * idf, len(photos))

            # Searching only the batch's own photos keeps the search in the cache, whatever the corpus's size.
            nearby, _ = _ranges(order.photo_starts[distinct_photos], order.photo_starts[distinct_photos + 1])
            entries = order.entries[nearby]
            lowest = (photos[captions] * len(order.keys) + grams) * self._slots
            found, cell = _ranges(np.searchsorted(entries, lowest), np.searchsorted(entries, lowest + self._slots))

            caption, reference_counts = captions[cell], order.counts[nearby[found]]
            reference = self._firsts[photos[caption]] + entries[found] - lowest[cell]
            clipped = np.minimum(counts[cell], reference_counts) * reference_counts * idf[cell] ** 2
            penalty = np.exp(-((lengths[caption] - self._lengths[reference]) ** 2) / (2 * SIGMA**2))
            products = np.bincount(caption, clipped * penalty * order.inverse_norms[reference], len(photos))
            total += products * inverse_norms
        scores: Floats = total * (SCALE / ORDERS) / np.maximum(self._sizes[photos], 1)
        return scores


def _ngrams(tokens: Integers, lengths: Integers) -> Iterator[tuple[Integers, Integers, Integers]]:
    """For each order, yield the distinct keys, and the key's rank and the caption of every occurrence."""
    if len(tokens) and not 0 <= tokens.min() <= tokens.max() <= TOKEN_MASK:
        raise ValueError(f"Token ids must lie between 0 and {TOKEN_MASK}.")
    ends = np.cumsum(lengths)
    captions = np.repeat(np.arange(len(lengths)), lengths)
    last = np.arange(len(tokens))
    grams = np.zeros(len(tokens), np.int64)
    for _ in range(ORDERS):
        keys, grams = np.unique(grams << TOKEN_BITS | tokens[last], return_inverse=True)
        yield keys, grams, captions
        goes_on = last + 1 < ends[captions]
        last, grams, captions = last[goes_on] + 1, grams[goes_on], captions[goes_on]


def _ranges(starts: Integers, ends: Integers) -> tuple[Integers, Integers]:
    """Every index in the ranges, and which range it is in."""
    sizes = ends - starts
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return np.arange(len(owners)) + (ends - np.cumsum(sizes))[owners], owners


def _inverse_norms(owners: Integers, weights: Floats, count: int) -> Floats:
    norms = np.sqrt(np.bincount(owners, weights**2, count))
    return np.divide(1.0, norms, out=np.zeros(count), where=norms > 0)
