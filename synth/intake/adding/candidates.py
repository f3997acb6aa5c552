"""Which things in the paired photos a new object can stand in for."""

import difflib
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np
from numpy.typing import NDArray

from synth.core.errors import Remedy, UserError
from synth.data.catalog import Catalog
from synth.data.problems import counted
from synth.data.records import PhotoId, Rect
from synth.generation.heap_hosts import heap_subjects
from synth.generation.subjects import subjects_in
from synth.words.english import singular_of

PhraseEmbedder = Callable[[Sequence[str]], NDArray[np.float32]]

CLASSES_RANKED = 12
PLENTY_OF_HOSTS = 40
USUAL_CANDIDATES = 3
MOST_CANDIDATES = 5
ENOUGH_HOSTS_IN_ALL = 100
SHARE_OF_BEST_SCORE = 0.4
LEXICON_BONUS = 0.1
ALIKE_SHAPE = 1.5
LEAST_LOOKS = 0.4  # two kinds of fruit have about 0.6
MOST_FOR_HEAPS = 24  # any heap can take a heap, and each candidate costs nothing
# People do things, so a caption about one never fits an object put in their place.
NEVER_PROPOSED = ("person",)


@dataclass(frozen=True)
class Candidate:
    name: str
    hosts: int  # paired photos with a caption that names it and, where the class is annotated, a box of it
    shape_fit: float | None  # the share of its boxes that are shaped like one of the object's; None without boxes
    similarity: float | None = None  # None if it was not proposed
    in_lexicon: bool = False
    looks: float | None = None  # how like the object its photos are, if it was proposed for that

    @property
    def score(self) -> float:
        likeness = max(0.0, (self.similarity or 0) + LEXICON_BONUS * self.in_lexicon)
        shape = 1.0 if self.shape_fit is None else 0.25 + 0.75 * self.shape_fit
        return likeness * shape * math.sqrt(min(1, self.hosts / PLENTY_OF_HOSTS))

    @property
    def reasons(self) -> list[str]:
        reasons = [] if self.similarity is None else [f"word similarity {self.similarity:.2f}"]
        if self.looks is not None:
            reasons.append(f"looks alike by {self.looks:.2f}")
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
        library = {key: self._captions[key] for key in catalog.library() & self._captions.keys()}
        self._subjects = subjects_in(library, self._lexicon)
        self._barred = {name, *catalog.novel(), *NEVER_PROPOSED}
        self._donor_shapes = np.log([rect.width / rect.height for rect in donors])

    def measure(self, candidate: str, similarity: float | None = None) -> Candidate:
        matcher = self._lexicon.matcher_of(candidate, synonyms=True)
        shapes = self._catalog.shapes_of(candidate, "paired") if candidate in self._annotated else []
        boxed = {key: self._captions[key] for key, _, _ in shapes}
        hosts = matcher.photos_naming(boxed if candidate in self._annotated else self._captions)
        host_shapes, fit = np.log([width / height for key, width, height in shapes if key in hosts]), None
        if len(host_shapes) and len(self._donor_shapes):
            gaps = np.abs(host_shapes[:, None] - np.quantile(self._donor_shapes, np.linspace(0.1, 0.9, 9)))
            fit = float((gaps.min(axis=1) <= math.log(ALIKE_SHAPE)).mean())
        listed = similarity is not None and candidate in self._lexicon.entry(self._name).candidates
        return Candidate(candidate, len({*hosts, *self._subjects.get(candidate, ())}), fit, similarity, listed)

    def checked(self, given: Sequence[str]) -> list[str]:
        """The user's choice, by the lexicon's names."""
        names = (self._lexicon.canonical(name) for name in given)
        chosen = [*dict.fromkeys(singular_of(name) if singular_of(name) in self._subjects else name for name in names)]
        if not (chosen := [*filter(None, chosen)]) or self._name in chosen:
            raise UserError(f"Candidates are the other classes that '{self._name}' can replace, such as dog,cat.")
        for candidate in chosen if self._captions else ():
            matcher = self._lexicon.matcher_of(candidate, synonyms=True)
            if candidate not in self._subjects and not matcher.photos_naming(self._captions):
                others = sorted({*self._lexicon.names(), *self._annotated, *self._subjects} - {candidate})
                near = difflib.get_close_matches(candidate, others, n=1, cutoff=0.75)
                cause = f"No paired caption names the candidate '{candidate}', so it has no hosts."
                if near:
                    raise UserError(f"{cause} Did you mean '{near[0]}'?")
                raise UserError(cause, Remedy("Choose another, or leave out --candidates."))
        return chosen

    def for_heaps(self, looks: Mapping[PhotoId, float]) -> list[Candidate]:
        """What the captions call the heaps that look like the object. Its name plays no part."""
        heaps = defaultdict[str, list[PhotoId]](list)
        for key, captions in heap_subjects(self._catalog).items():
            heaps[captions[0][1].noun].append(key)
        alike = self._alike(heaps, looks)
        return [Candidate(noun, len(heaps[noun]), None, looks=alike[noun]) for noun in alike][:MOST_FOR_HEAPS]

    def for_pieces(self, word_vectors: PhraseEmbedder, looks: Mapping[PhotoId, float]) -> list[Candidate]:
        """The best three, or up to five where those have few hosts. A class far behind the best is never taken.

        It chooses among the annotated classes, and the things that the captions of photos like the object's are about.
        """
        captions = {key: self._captions[key] for key in looks if key in self._captions}
        allowed = {*self._alike(subjects_in(captions, self._lexicon), looks)}
        if self._annotated:
            allowed |= {*self._lexicon.names(), *self._annotated} - self._barred
        classes = sorted({*self._lexicon.names(), *allowed})
        vectors = word_vectors([self._lexicon.entry(name).singular for name in (self._name, *classes)])
        vectors = vectors - vectors[1:].mean(axis=0)  # all object names share a large common part
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)

        ranked: list[Candidate] = []
        for similarity, name in sorted(zip((vectors[1:] @ vectors[0]).tolist(), classes, strict=True), reverse=True):
            if name in allowed and len(ranked) < CLASSES_RANKED and (one := self.measure(name, similarity)).hosts:
                ranked.append(one)
        ranked.sort(key=lambda one: -one.score)

        chosen: list[Candidate] = []
        for one in ranked[:MOST_CANDIDATES]:
            wanted = len(chosen) < USUAL_CANDIDATES or sum(other.hosts for other in chosen) < ENOUGH_HOSTS_IN_ALL
            if wanted and one.score > 0 and one.score >= SHARE_OF_BEST_SCORE * ranked[0].score:
                chosen.append(one)
        return chosen

    def _alike(self, photos: Mapping[str, Sequence[PhotoId]], looks: Mapping[PhotoId, float]) -> dict[str, float]:
        """Of these nouns, those whose photos look like the object, the most alike first."""
        known = {noun: [looks[key] for key in photos[noun] if key in looks] for noun in photos.keys() - self._barred}
        medians = sorted((-round(median(values), 2), noun) for noun, values in known.items() if values)
        return {noun: -value for value, noun in medians if -value >= LEAST_LOOKS}
