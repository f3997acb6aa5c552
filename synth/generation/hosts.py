"""Finding the paired photos that can take a novel object."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from synth.core import events
from synth.data.catalog import Catalog
from synth.data.geometry import photo_side, side
from synth.data.records import Box, Photo
from synth.generation.host_captions import CaptionWriter, HostCaption
from synth.generation.placement import PaperPlacer
from synth.generation.records import Refusals
from synth.generation.scenes import (
    SMALLEST_SLOT,
    Scene,
    doubts_about_erasing,
    doubts_about_hands,
    holder_of,
    protected_in,
    shows,
    stands_in_front,
    stays_on,
)
from synth.pairs.records import Signal
from synth.quality.noise import noise_of, ramp, strongest
from synth.quality.paper_weights import weighed_for_host
from synth.quality.paste_signals import (
    burial_signals,
    buried_share,
    erasure_signal,
    leftover_signal,
    lost_class_signals,
    rider_signal,
)
from synth.quality.records import Donor, Host
from synth.settings import Recipe

MOST_CLEAN_SLOTS = 4
MOST_ERASED = 0.4  # of a named object
SLIGHT_DOUBT = 0.05  # a caption with no more is kept beside better ones


@dataclass(frozen=True)
class HostFinder:
    catalog: Catalog
    writer: CaptionWriter
    recipe: Recipe
    novel: str
    licensed: Callable[[Photo], bool]
    donors: Sequence[Donor]
    refusals: Refusals

    def find(self, candidates: Sequence[str]) -> list[Host]:
        catalog = self.catalog
        places = dict.fromkeys((box.photo_id, name) for name in candidates for box in catalog.boxes_of(name, "paired"))
        hosts = []
        for photo_id, candidate in events.track(places, f"Finding hosts for {self.novel}"):
            host = self.host(catalog.photo(photo_id), candidate)
            if isinstance(host, str):
                self.refusals.hosts[host] += 1
            else:
                hosts.append(host)
        return hosts

    def host(self, photo: Photo, candidate: str) -> Host | str:
        """The host, or the name of the reason why the photo is not one."""
        if not self.licensed(photo):
            return "license"
        sources = [
            text for text in self.catalog.captions_of(photo.id) if self.writer.rewriter.mentions(text, candidate)
        ]
        if not sources:
            return "not-named"
        boxes = self.catalog.boxes(photo.id)
        old = sorted((box for box in boxes if box.category == candidate), key=lambda box: -box.rect.area)
        usable = [box for box in old if not box.crowd and side(box.rect) >= SMALLEST_SLOT * photo_side(photo)]
        if not usable:
            return "tiny"
        rest = [box for box in boxes if box.category != candidate]
        animals = [box for box in rest if "animal" in self.catalog.lexicon.entry(box.category).groups]
        scene = Scene(photo, candidate, old, usable, rest, animals)
        classes = {box.category for box in scene.rest}
        if not (captions := self.writer.rewritten(sources, candidate, self.novel, classes, self.refusals)):
            return "no-caption"
        return self._paper_host(scene, captions) if self.recipe == "paper" else self._clean_host(scene, captions)

    @cached_property
    def _paper_placer(self) -> PaperPlacer:
        return PaperPlacer(self.novel, self.donors)

    def _paper_host(self, scene: Scene, captions: list[HostCaption]) -> Host | str:
        slots: list[Box] = []
        for box in scene.usable:
            if self._paper_placer.alike(box.rect).sum() > len(slots):  # each slot needs a donor of its own
                slots.append(box)
        if not slots:
            return "unlike-shape"
        left = [box for box in scene.old if box not in slots]
        signals = [leftover_signal(scene.photo, scene.candidate, left), *self._signals(scene, slots, captions)]
        for caption in captions:
            if caption.count and not caption.allows(len(slots)):
                strength = 0.6 if len(slots) < caption.count[0] else 0.2  # "a pizza" is still true of two
                signals.append(Signal("count", f"a caption's number does not fit the {len(slots)} pasted", strength))
            if caption.relations.carries:
                signals.append(Signal("covered", f"the rectangle covers what was on the {scene.candidate}", 0.4))
        protected = protected_in(scene, captions)
        named = [box for box in protected if any(box.category in caption.named for caption in captions)]
        signals += lost_class_signals(named, [slot.rect for slot in slots])
        return Host(
            photo=scene.photo,
            candidate=scene.candidate,
            captions=tuple(caption.pair for caption in captions),
            slots=tuple(slots),
            removed=tuple(slots),
            others=(*scene.rest, *left),
            protected=tuple(protected),
            in_front=(),
            signals=weighed_for_host(signals, side(slots[0].rect) / photo_side(scene.photo)),
            upright=any(caption.relations.upright for caption in captions),
        )

    def _clean_host(self, scene: Scene, captions: list[HostCaption]) -> Host | str:
        if any(box.crowd for box in scene.old):
            return "crowd"
        apart = _apart(scene.usable)[: max(1, min(MOST_CLEAN_SLOTS, len(self.donors)))]
        number = max(range(1, len(apart) + 1), key=lambda number: sum(caption.allows(number) for caption in captions))
        slots = apart[:number]
        captions = self._kept(captions, lambda caption: caption.allows(number), "count")

        # Without a mask the whole box is erased, and with it whatever has no mask to save it.
        erased = [box.rect for box in scene.old if not box.segmentation]
        unmasked = [box for box in protected_in(scene, captions) if not box.segmentation]
        lost = {box.category for box in unmasked if buried_share(box, erased, scene.old) > MOST_ERASED}
        if "person" in lost:
            return "buries-person"
        captions = self._kept(captions, lambda caption: not caption.named & lost, "buried")
        # "A man on a couch" holds only if the man will still be seen on it.
        seated = {box.category for box in protected_in(scene, captions) if stays_on(box, slots[0], scene.photo)}
        captions = self._kept(
            captions, lambda caption: not caption.relations.carries or bool(caption.named & seated), "not-on-it"
        )
        if not any(shows(box, scene.photo, erased) for box in scene.rest if box.category == "person"):
            captions = self._kept(captions, lambda caption: not caption.relations.peopled, "buried")
        if not captions:
            return "no-caption"
        least_doubt = min(noise_of(caption.signals) for caption in captions)
        captions = self._kept(
            captions, lambda caption: noise_of(caption.signals) <= max(least_doubt, SLIGHT_DOUBT), "doubtful"
        )

        protected = protected_in(scene, captions)
        carried = {name for caption in captions if caption.relations.carries for name in caption.named}
        held = any(caption.relations.held for caption in captions)
        riders = [box for box in protected if box.category in carried and stays_on(box, slots[0], scene.photo)]
        in_front = [box for box in protected if stands_in_front(box, slots[0])]
        signals = [
            *self._signals(scene, slots, captions),
            *(rider_signal(scene.photo, scene.candidate, box) for box in riders),
            *doubts_about_hands(scene, slots, held),
            *doubts_about_erasing(scene, slots, protected),
            *burial_signals([box for box in protected if not box.segmentation], erased, scene.old),
            erasure_signal(scene.photo, scene.candidate, sum(box.rect.area for box in scene.old if box not in slots)),
        ]
        return Host(
            photo=scene.photo,
            candidate=scene.candidate,
            captions=tuple(caption.pair for caption in captions),
            slots=tuple(slots),
            removed=tuple(scene.old),
            others=tuple(scene.rest),
            protected=tuple(box for box in protected if box not in in_front),
            in_front=tuple(in_front),
            signals=strongest(signals),
            holder=holder_of(protected, slots[0]) if held else None,
            riders=tuple(riders),
            upright=any(caption.relations.upright for caption in captions),
        )

    def _kept(self, captions: list[HostCaption], keep: Callable[[HostCaption], bool], code: str) -> list[HostCaption]:
        self.refusals.captions.update(code for caption in captions if not keep(caption))
        return list(filter(keep, captions))

    def _signals(self, scene: Scene, slots: Sequence[Box], captions: Sequence[HostCaption]) -> Iterator[Signal]:
        for caption in captions:
            if noise_of(caption.signals) > SLIGHT_DOUBT:  # slight doubts add up, and would penalise many captions
                yield from caption.signals
        lexicon = self.catalog.lexicon
        if self.recipe == "clean" and "fitted" in lexicon.entry(scene.candidate).groups:
            yield Signal("old-object", f"part of the {scene.candidate} may lie outside its box", 0.35)
        # A van may be boxed as a truck and captioned as a car: then the caption is not about the slot at all.
        peers = {*lexicon.entry(self.novel).candidates} & {*lexicon.entry(scene.candidate).candidates}
        unnamed = peers.difference(*(caption.named for caption in captions))
        if self.recipe == "clean":  # an oven that is boxed as a microwave would be left in plain view
            unnamed.add(self.novel)
        for box in scene.rest:
            if box.category in unnamed:
                reason = f"the captions may mean the {box.category}, which stays"
                yield Signal("wrong-box", reason, 0.6 * ramp(box.rect.area / slots[0].rect.area, 0.4, 2))


def _apart(boxes: Sequence[Box]) -> list[Box]:
    """Leave out boxes that lie mostly within an earlier one, where a second object could not be told apart."""
    kept: list[Box] = []
    for box in boxes:
        if all(box.rect.overlap(other.rect) < 0.6 * box.rect.area for other in kept):
            kept.append(box)
    return kept
