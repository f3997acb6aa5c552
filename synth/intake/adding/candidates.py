"""Which classes of the paired photos a new object can stand in for."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from synth.data.catalog import Catalog
from synth.data.problems import counted
from synth.data.records import Rect

PhraseEmbedder = Callable[[Sequence[str]], NDArray[np.float32]]

CLASSES_RANKED = 12
PLENTY_OF_HOSTS = 40
USUAL_CANDIDATES = 3
MOST_CANDIDATES = 5
ENOUGH_HOSTS_IN_ALL = 100
SHARE_OF_BEST_SCORE = 0.4
LEXICON_BONUS = 0.1
ALIKE_SHAPE = 1.5
# People do things, so a caption about one never fits an object put in their place.
NEVER_PROPOSED = ("person",)


@dataclass(frozen=True)
class Candidate:
    name: str
    hosts: int  # paired photos with a caption that names it and, where the class is annotated, a box of it
    shape_fit: float | None  # the share of its boxes that are shaped like one of the object's; None without boxes
    similarity: float | None = None  # None if it was not proposed
    in_lexicon: bool = False

    @property
    def score(self) -> float:
        likeness = max(0.0, (self.similarity or 0) + LEXICON_BONUS * self.in_lexicon)
        shape = 1.0 if self.shape_fit is None else 0.25 + 0.75 * self.shape_fit
        return likeness * shape * math.sqrt(min(1, self.hosts / PLENTY_OF_HOSTS))

    @property
    def reasons(self) -> list[str]:
        reasons = [] if self.similarity is None else [f"word similarity {self.similarity:.2f}"]
        if self.shape_fit is not None:
            reasons.append(f"{self.shape_fit:.0%} of its boxes fit your photos' shapes")
        reasons.append(counted(self.hosts, "host") + (" by caption" if self.shape_fit is None else ""))
        return reasons + ["listed in the lexicon"] * self.in_lexicon


class CandidateRanker:
    """Ranks the classes that one object could replace. It reads paired captions only."""

    def __init__(self, catalog: Catalog, name: str, donors: Sequence[Rect]) -> None:
        self._catalog, self._lexicon, self._name = catalog, catalog.lexicon, name
        self._captions = self._catalog.captions("paired")
        self._annotated = set(self._catalog.annotated_classes())
        self._donor_shapes = np.log([rect.width / rect.height for rect in donors])

    def measure(self, candidate: str, similarity: float | None = None) -> Candidate:
        matcher = self._lexicon.matcher_of(candidate, synonyms=True)
        shapes = self._catalog.shapes_of(candidate, "paired") if candidate in self._annotated else []
        boxed = {key: self._captions[key] for key, _, _ in shapes}
        hosts = matcher.photos_naming(boxed if candidate in self._annotated else self._captions)
        host_shapes = np.log([width / height for key, width, height in shapes if key in hosts])
        gaps = np.abs(host_shapes[:, None] - np.quantile(self._donor_shapes, np.linspace(0.1, 0.9, 9)))
        fit = float((gaps.min(axis=1) <= math.log(ALIKE_SHAPE)).mean()) if len(host_shapes) else None
        listed = similarity is not None and candidate in self._lexicon.entry(self._name).candidates
        return Candidate(candidate, len(hosts), fit, similarity, listed)

    def propose(self, word_vectors: PhraseEmbedder) -> list[Candidate]:
        """The best three, or up to five where those have few hosts. A class far behind the best is never taken."""
        classes = sorted({*self._lexicon.names(), *self._annotated})
        vectors = word_vectors([self._lexicon.entry(name).singular for name in (self._name, *classes)])
        vectors = vectors - vectors[1:].mean(axis=0)  # all object names share a large common part
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        barred = {self._name, *self._catalog.novel(), *NEVER_PROPOSED}

        ranked: list[Candidate] = []
        for similarity, name in sorted(zip((vectors[1:] @ vectors[0]).tolist(), classes, strict=True), reverse=True):
            if name not in barred and len(ranked) < CLASSES_RANKED and (one := self.measure(name, similarity)).hosts:
                ranked.append(one)
        ranked.sort(key=lambda one: -one.score)

        chosen: list[Candidate] = []
        for one in ranked[:MOST_CANDIDATES]:
            wanted = len(chosen) < USUAL_CANDIDATES or sum(other.hosts for other in chosen) < ENOUGH_HOSTS_IN_ALL
            if wanted and one.score >= SHARE_OF_BEST_SCORE * ranked[0].score:
                chosen.append(one)
        return chosen
