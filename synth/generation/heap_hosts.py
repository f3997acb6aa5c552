"""The paired photos that show a heap, in which another heap can take its place."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image

from synth.core import events
from synth.data.catalog import Catalog
from synth.data.masks import encode_mask
from synth.data.photos import read_photo
from synth.data.records import Box, Photo, PhotoId, shuffled
from synth.generation.heap_captions import heap_caption, may_name_a_heap, names_a_heap
from synth.generation.records import Refusals
from synth.generation.subjects import Subject, subject_of
from synth.pairs.records import PairCaption
from synth.quality.records import Host
from synth.vision.matching import Matcher
from synth.vision.patches import Floats, PatchEmbedder, UnreadablePhoto
from synth.vision.regions import Mask, bounds, closed, grown, islands, like_the_subject, mask_above, solidity

MOST_HOSTS = 80
OLD_HEAP = 0.36  # the cosine above which a patch may show the old heap. It is low, so that none is missed.
LEAST_HEAP, LEAST_SOLID = 0.12, 0.75  # its share of the photo, and its largest part's share of its own convex hull
LEAST_ALIKE = 0.2  # the cosine between the two heaps, below which the photo is mainly of something else
LEAST_SURROUNDINGS = 0.15  # the share of the photo that must stay for a caption to name what the heap lies in
RIVAL_HOLDERS = ("bag", "basket", "bowl", "box", "crate", "floor", "shelf", "table")
_NEVER_HEAPED = ("animal", "vehicle")  # "a bunch of sheep"


def heap_subjects(catalog: Catalog) -> dict[PhotoId, list[tuple[str, Subject]]]:
    """The paired photos with captions about a heap: each such caption, with its subject."""
    lexicon, found = catalog.lexicon, dict[PhotoId, list[tuple[str, Subject]]]()
    for key, captions in catalog.captions("paired").items():
        for caption in filter(may_name_a_heap, captions):
            subject = subject_of(caption, lexicon)
            if subject and names_a_heap(subject) and set(_NEVER_HEAPED).isdisjoint(lexicon.entry(subject.noun).groups):
                found.setdefault(key, []).append((caption, subject))
    return found


@dataclass(frozen=True)
class HeapHostFinder:
    catalog: Catalog
    novel: str
    look: Floats  # the direction of the patches of the novel object's heaps
    embedder: PatchEmbedder
    matcher: Matcher | None
    licensed: Callable[[Photo], bool]
    refusals: Refusals

    def find(self, subjects: dict[PhotoId, list[tuple[str, Subject]]], candidates: Sequence[str]) -> list[Host]:
        named = {key: [each for each in own if each[1].noun in candidates] for key, own in subjects.items()}
        hosts, generated = [], self.catalog.generated_captions()
        chosen = sorted((key for key in named if named[key]), key=shuffled)[:MOST_HOSTS]
        for key in events.track(chosen, f"Finding heaps for {self.novel}"):
            try:
                host = self._host(self.catalog.photo(key), named[key], key in generated)
            except UnreadablePhoto as error:
                self.refusals.unreadable[key], host = str(error), "unreadable"
            if isinstance(host, str):
                self.refusals.hosts[host] += 1
            else:
                hosts.append(host)
        return hosts

    def _host(self, photo: Photo, sources: list[tuple[str, Subject]], is_generated: bool) -> Host | str:
        """The host, or the name of the reason why the photo is not one."""
        if not self.licensed(photo):
            return "license"
        patches, candidate = self.embedder.patches(photo), sources[0][1].noun
        cosines = like_the_subject(patches)
        middle = patches.vectors[cosines > OLD_HEAP].mean(axis=0)
        mask = closed(mask_above(cosines, OLD_HEAP, photo), 1.2, largest_hole=0.04)
        mask = grown(mask, 0.4)
        if mask.mean() < LEAST_HEAP or solidity(islands(mask, 1)[0]) < LEAST_SOLID:
            return "no-heap"
        if middle @ self.look / np.linalg.norm(middle) < LEAST_ALIKE:
            return "unlike-heap"
        is_seen, plural = (
            partial(self._is_seen, photo, mask, is_generated),
            self.catalog.lexicon.entry(self.novel).plural,
        )
        texts = {heap_caption(subject, plural, is_seen): text for text, subject in sources if subject.noun == candidate}
        heap = Box(photo.id, candidate, bounds(mask), True, encode_mask(mask), predicted=True)
        others = tuple(box for box in self.catalog.boxes(photo.id) if box.category != candidate)
        captions = tuple(PairCaption(source, text) for text, source in texts.items())
        return Host(photo, candidate, captions, (heap,), (heap,), others, protected=(), in_front=(), signals=())

    def _is_seen(self, photo: Photo, heap: Mask, is_generated: bool, holder: str) -> bool:
        """A person's word is taken for it. A captioner says "on a table" of much that is not."""
        if 1 - heap.mean() < LEAST_SURROUNDINGS:
            return False
        if not is_generated or not self.matcher:
            return not is_generated
        holders = [*dict.fromkeys([holder, *RIVAL_HOLDERS])]
        odds = self.matcher.log_odds(Image.fromarray(read_photo(photo)), [f"a photo of a {each}." for each in holders])
        return bool(odds.argmax() == 0)
