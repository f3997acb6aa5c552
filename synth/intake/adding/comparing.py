"""Comparing an added object with the other photos: where it is, which library photos show it, and what it resembles."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict

from synth.core import events
from synth.data.additions import Additions
from synth.data.catalog import Catalog
from synth.data.library import Library
from synth.data.own_photos import OwnPhoto
from synth.data.problems import counted, listed
from synth.data.records import Box, Photo, PhotoId, shuffled
from synth.intake.adding.candidates import Candidate, CandidateRanker
from synth.intake.adding.finding import Finder
from synth.settings import Settings
from synth.vision.likeness import MOST_COMPARED, Likeness, peak, shared_seeds
from synth.vision.patches import Floats, PatchEmbedder, Patches, UnreadablePhoto
from synth.vision.regions import covered_by

MOST_SEARCHED = 200  # photos of one object; the others are trained on without a box
PLENTY_OF_HEAPS = 8
# A library photo shows the object if both hold. Look-alikes reach one of them at times, but seldom both.
SHOWN_SCORE, SHOWN_TYPICAL = 0.85, 0.9


class Comparison:
    """What it finds is stored, and nothing is compared again until the photos on either side change."""

    def __init__(self, catalog: Catalog, settings: Settings, name: str) -> None:
        self._catalog, self._settings, self._name = catalog, settings, name
        self._additions, self._library = Additions(catalog.root), Library(catalog.root)
        self._embedder = PatchEmbedder(settings.detector.device, catalog.root)
        self._notes = self._additions.comparison(name)
        self._others = self._other_photos()

    def search(self) -> bool:
        """Find the object where it has no box, and leave out the library photos that show it. False if done before."""
        own, notes, threshold = self._own_photos(), self._notes, self._settings.detector.threshold
        basis = hashlib.sha256(repr([[each.photo.id for each in own], [each.id for each in self._others]]).encode())
        if is_due := basis.hexdigest() != notes.get("basis") or threshold < notes["threshold"]:
            unboxed = [each.photo for each in own if not each.boxes]
            notes |= {"looks": [], "shown": [], "stale": True}
            if own and self._others and (unboxed or self._library.photos() or not self._catalog.annotated_classes()):
                self._compare(unboxed)
            self._additions.save_comparison(self._name, notes | {"basis": basis.hexdigest(), "threshold": threshold})
        captions = {each.photo.id: each.captions for each in self._library.photos()}
        copies = {str(each.photo.id).replace("own-", "lib-") for each in self._additions.photos_of(self._name)}
        named = self._catalog.lexicon.matcher_of(self._name).photos_naming(captions)
        self._library.save_showing(self._name, {*notes["shown"], *copies, *named} & captions.keys())
        return bool(is_due)

    def candidates(self, given: Sequence[str] | None) -> list[Candidate]:
        """Those that the user chose, now or before, or else those proposed for today's photos."""
        notes, boxes = self._additions.comparison(self._name), self._catalog.boxes_of(self._name, "partial")
        ranker = CandidateRanker(self._catalog, self._name, [box.rect for box in boxes if not box.crowd])
        listed_now = list(self._catalog.lexicon.entry(self._name).candidates)
        if given is not None:
            listed_now, notes["unchosen"] = ranker.checked(given), None
        if listed_now and listed_now != notes.get("unchosen"):
            ranked = [*map(ranker.measure, listed_now)]
        elif notes["stale"] or not listed_now:
            ranked = self._proposed(ranker, dict(notes["looks"]), boxes)
            notes |= {"proposed": [*map(asdict, ranked)], "unchosen": [each.name for each in ranked], "stale": False}
        else:
            ranked = [Candidate(**each) for each in notes["proposed"]]
        self._additions.save_comparison(self._name, notes)
        return ranked

    def _proposed(self, ranker: CandidateRanker, looks: dict[PhotoId, float], boxes: Sequence[Box]) -> list[Candidate]:
        catalog = self._catalog
        heaps = ranker.for_heaps(looks) if any(box.crowd for box in boxes) else []
        # Enough heaps leave no need for single pieces, nor for the detector that finds their hosts.
        has_plenty = sum(each.hosts for each in heaps) >= PLENTY_OF_HEAPS and not catalog.annotated_classes()
        if has_plenty or all(box.crowd for box in boxes) or not catalog.count("paired"):
            return heaps
        from synth.vision.detector import load_detector

        if catalog.annotated_classes():
            looks = {key: looks[key] for key in catalog.library() & looks.keys()}
        pieces = ranker.for_pieces(load_detector(self._settings.detector, catalog.root).word_vectors, looks)
        return pieces + [each for each in heaps if each.name not in {one.name for one in pieces}]

    def _compare(self, unboxed: Sequence[Photo]) -> None:
        own = self._patches([each.photo for each in self._own_photos()], f"Studying {self._name}")
        others = self._patches(self._others, "Studying the other photos")
        if not own or not others:
            return
        photos, every_other = [*own.values()], [*others.values()]
        inside = shared_seeds(photos, every_other) if unboxed else self._in_boxes(own)
        first = Likeness.of_known(inside, every_other)
        least = SHOWN_TYPICAL * first.typical(photos)
        suspects = [key for key in others if first.nearest(others[key]) >= least]
        # If the suspects do show it, they would teach the opposite.
        clean = [others[key] for key in others if key not in suspects] or every_other
        likeness = Likeness.of_seeds(photos, clean, inside) if unboxed else Likeness.of_known(inside, clean)
        if unboxed := [photo for photo in unboxed if photo.id in own]:
            typical = likeness.typical(photos)
            finder = Finder(self._catalog, self._settings, self._name, self._embedder, likeness, typical)
            found, self._notes["knows_word"] = finder.find(unboxed, self._notes.get("knows_word", False))
            for key, (boxes, score) in found.items():
                self._additions.save_found(self._name, key, boxes, score)
        self._notes["looks"] = [[key, round(likeness.nearest(each), 2)] for key, each in others.items()]
        self._notes["shown"] = [key for key in suspects if peak(likeness.scores(others[key])) >= SHOWN_SCORE]

    def _in_boxes(self, own: dict[PhotoId, Patches]) -> list[Floats]:
        inside = []
        for each in [each for each in self._own_photos() if each.photo.id in own][:MOST_COMPARED]:
            patches, rects = own[each.photo.id], [box.rect for box in each.boxes]
            inside.append(patches.vectors[covered_by(rects, patches, each.photo, margin=-0.5)])
        return inside

    def _own_photos(self) -> list[OwnPhoto]:
        """Kept photos are never donors, so they need no box."""
        return [each for each in self._additions.photos_of(self._name) if not each.kept][:MOST_SEARCHED]

    def _other_photos(self) -> list[Photo]:
        """The library, and where that is small a sample of the paired photos whose captions do not name the object."""
        catalog, library = self._catalog, [each.photo for each in self._library.photos()]
        captions, own = catalog.captions("paired"), {photo.id for photo in library}
        drawn = sorted(captions.keys() - own, key=shuffled)[: max(0, 2 * MOST_COMPARED - len(library))]
        naming = catalog.lexicon.matcher_of(self._name).photos_naming({key: captions[key] for key in drawn})
        return library + [catalog.photo(key) for key in drawn if key not in naming]

    def _patches(self, photos: Sequence[Photo], task: str) -> dict[PhotoId, Patches]:
        patches, unreadable = {}, []
        for photo in events.track(photos, task):
            try:
                patches[photo.id] = self._embedder.patches(photo)
            except UnreadablePhoto as error:
                unreadable.append(str(error))
        if unreadable:
            events.warn(f"Left out {counted(len(unreadable), 'photo')}:\n  " + listed(unreadable, "\n  "))
        return patches
