"""Context learned from paired captions: words that go with one object and not with its peers."""

import hashlib
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from synth.core import atomic, events
from synth.data.records import PhotoId
from synth.rewriting import grammar as g
from synth.words.lexicon import Entry
from synth.words.tokens import plain_words

FORMAT = 1  # a part of the cache's name, so another format is never read
LEAST_PHOTOS = 4
LEAST_SHARE = 0.55  # of the captions with the word, those that name the object; at the low end of its interval
LEAST_RATIO = 8  # how much more often the word goes with the object than with its peers
LEAST_PEER_CAPTIONS = 50  # with fewer, all other captions stand in for the peers'
_Z = 1.64


@dataclass(frozen=True)
class LearnedContext:
    """The captions as arrays with an element for each word, so that any name can be looked up when it is needed."""

    vocabulary: Mapping[str, int]
    words: NDArray[np.int32]
    captions: NDArray[np.int32]  # the caption that each word is in
    photos: NDArray[np.int32]  # the photo of each caption

    @classmethod
    def from_captions(cls, captions: Mapping[PhotoId, Sequence[str]]) -> Self:
        vocabulary: dict[str, int] = {}
        words: list[int] = []
        lengths, photos = [], []
        for photo, texts in enumerate(events.track(captions.values(), "Learning context")):
            for text in texts:
                split = plain_words(text)
                words += [vocabulary.setdefault(word, len(vocabulary)) for word in split]
                lengths.append(len(split))
                photos.append(photo)
        owners = np.repeat(np.arange(len(lengths), dtype=np.int32), np.array(lengths, np.int32))
        return cls(vocabulary, np.array(words, np.int32), owners, np.array(photos, np.int32))

    @classmethod
    def cached(cls, captions: Mapping[PhotoId, Sequence[str]], folder: Path) -> Self:
        """Keyed by the captions themselves, so it is never stale."""
        text = "\1".join("\0".join(texts) for texts in captions.values())
        digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
        path = folder / f"context-{FORMAT}-{digest}.npz"
        try:
            with np.load(path) as stored:
                vocabulary = {word: index for index, word in enumerate(stored["vocabulary"].tobytes().decode().split())}
                return cls(vocabulary, stored["words"], stored["captions"], stored["photos"])
        except (FileNotFoundError, EOFError, ValueError, zipfile.BadZipFile):
            learned = cls.from_captions(captions)
        with atomic.atomic_path(path) as unfinished:
            spelled = np.frombuffer(" ".join(learned.vocabulary).encode(), np.uint8)
            np.savez(
                unfinished, vocabulary=spelled, words=learned.words, captions=learned.captions, photos=learned.photos
            )
        return learned

    def belonging_to(self, entry: Entry, peers: Iterable[Entry]) -> set[str]:
        """The words that nearly always come with this object, and seldom with its peers."""
        own = self._having(_names([entry])) & ~self._having(entry.other_senses)
        others = self._having(_names(peers)) & ~own
        if others.sum() < LEAST_PEER_CAPTIONS:
            others = ~own
        if not own.any() or not others.any():
            return set()
        size = len(self.vocabulary)
        in_own = self._places_in(own)
        with_own = np.bincount(self.words[in_own], minlength=size)
        with_others = np.bincount(self.words[self._places_in(others)], minlength=size)
        sightings = np.unique(self.photos[self.captions[in_own]].astype(np.int64) * size + self.words[in_own])
        belongs = (
            (np.bincount(sightings % size, minlength=size) >= LEAST_PHOTOS)
            & (_wilson_low(with_own, self._totals) >= LEAST_SHARE)
            & (with_own / own.sum() >= LEAST_RATIO * with_others / others.sum())
        )
        names = {word for name in entry.forms + entry.synonyms for word in name.split()}
        return set(filter(_can_be_context, compress(self.vocabulary, belongs.tolist()))) - names

    @cached_property
    def _totals(self) -> NDArray[np.intp]:
        return np.bincount(self.words, minlength=len(self.vocabulary))

    @cached_property
    def _lengths(self) -> NDArray[np.intp]:
        return np.bincount(self.captions, minlength=len(self.photos))

    def _places_in(self, chosen: NDArray[np.bool_]) -> NDArray[np.intp]:
        """Where the words of the chosen captions are."""
        starts, lengths = (np.cumsum(self._lengths) - self._lengths)[chosen], self._lengths[chosen]
        places: NDArray[np.intp] = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
        return places + np.arange(len(places), dtype=np.intp)

    def _having(self, phrases: Iterable[str]) -> NDArray[np.bool_]:
        """Which captions have any of these phrases."""
        having = np.zeros(len(self.photos), np.bool_)
        coded = [[self.vocabulary.get(word, -1) for word in phrase.split()] for phrase in phrases]
        coded = [phrase for phrase in coded if -1 not in phrase]
        if not coded:
            return having
        is_last = np.zeros(len(self.vocabulary), np.bool_)
        is_last[[phrase[-1] for phrase in coded]] = True
        possible = np.flatnonzero(is_last.take(self.words))
        last_words = self.words[possible]
        for phrase in coded:
            ends = possible[(last_words == phrase[-1]) & (possible >= len(phrase) - 1)]
            for back, word in enumerate(reversed(phrase)):
                ends = ends[(self.words[ends - back] == word) & (self.captions[ends - back] == self.captions[ends])]
            having[self.captions[ends]] = True
        return having


def _names(entries: Iterable[Entry]) -> set[str]:
    return {name for entry in entries for name in entry.forms + entry.synonyms if name not in entry.loose}


def _wilson_low(hits: NDArray[np.intp], trials: NDArray[np.intp]) -> NDArray[np.float64]:
    spread = _Z * np.sqrt(hits * (trials - hits) / trials + _Z**2 / 4)
    low: NDArray[np.float64] = (hits + _Z**2 / 2 - spread) / (trials + _Z**2)
    return low


def _can_be_context(word: str) -> bool:
    return g.is_content(word) and not any(
        word in words for words in (g.SETTINGS, g.LOOKS, g.PEOPLE, g.PORTIONS, g.MANY)
    )
