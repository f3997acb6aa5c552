"""Finding the paired photos that can take a novel object, and rewriting their captions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from synth import console
from synth.data.catalog import Catalog
from synth.data.records import Box, Photo
from synth.generation.geometry import photo_side, side, surrounds
from synth.generation.placement import PaperPlacer
from synth.generation.records import Donor, Host, Refusals
from synth.pairs.records import PairCaption, Signal
from synth.quality.noise import ramp, strongest
from synth.quality.paste_signals import burial_signals, buried_share, erasure_signal, leftover_signal
from synth.rewriting.rewriter import Rewriter
from synth.settings import Recipe

SMALLEST_SLOT = 0.035  # of the photo's side
MOST_CLEAN_SLOTS = 4
NOTICEABLE_PERSON = 0.15  # of the photo's side: guarded even if no caption names anyone
MOST_ERASED = 0.4  # of a named object


@dataclass(frozen=True, slots=True)
class _Caption:
    pair: PairCaption
    count: tuple[int, int] | None
    named: frozenset[str]  # the classes in the photo that the new caption names

    def allows(self, number: int) -> bool:
        return self.count is None or self.count[0] <= number <= self.count[1]


@dataclass(frozen=True)
class HostFinder:
    catalog: Catalog
    rewriter: Rewriter
    recipe: Recipe
    novel: str
    licensed: Callable[[Photo], bool]
    donors: Sequence[Donor]
    refusals: Refusals

    @cached_property
    def _paper_placer(self) -> PaperPlacer:
        return PaperPlacer(self.donors)

    def find(self, candidates: Sequence[str]) -> list[Host]:
        places = dict.fromkeys(
            (box.photo_id, candidate) for candidate in candidates for box in self.catalog.boxes_of(candidate, "paired")
        )
        hosts = []
        for photo_id, candidate in console.track(places, f"Rewriting captions for {self.novel}"):
            host = self._host(self.catalog.photo(photo_id), candidate)
            if isinstance(host, str):
                self.refusals.hosts[host] += 1
            else:
                hosts.append(host)
        return hosts

    def _host(self, photo: Photo, candidate: str) -> Host | str:
        """The host, or the name of the reason why the photo is not one."""
        if not self.licensed(photo):
            return "license"
        sources = [text for text in self.catalog.captions_of(photo.id) if self.rewriter.mentions(text, candidate)]
        if not sources:
            return "not-named"
        boxes = self.catalog.boxes(photo.id)
        captions = self._rewritten(sources, candidate, {box.category for box in boxes} - {candidate})
        if not captions:
            return "no-caption"
        old = sorted((box for box in boxes if box.category == candidate), key=lambda box: -box.rect.area)
        usable = [box for box in old if not box.crowd and side(box.rect) >= SMALLEST_SLOT * photo_side(photo)]
        if not usable:
            return "tiny"
        rest = [box for box in boxes if box.category != candidate]
        build = self._paper_host if self.recipe == "paper" else self._clean_host
        return build(photo, captions, old, usable, rest)

    def _rewritten(self, sources: Sequence[str], candidate: str, classes: set[str]) -> list[_Caption]:
        captions: dict[str, _Caption] = {}
        for source in sources:
            rewrite = self.rewriter.rewrite(source, candidate, self.novel)
            if rewrite.caption is None:
                self.refusals.captions[rewrite.code or "other"] += 1
                continue
            named = frozenset(name for name in classes if self.rewriter.mentions(rewrite.caption, name))
            pair = PairCaption(source, rewrite.caption)
            captions.setdefault(pair.key, _Caption(pair, rewrite.count, named))
        return list(captions.values())

    def _paper_host(
        self, photo: Photo, captions: list[_Caption], old: list[Box], usable: list[Box], rest: list[Box]
    ) -> Host | str:
        candidate = old[0].category
        # Each slot needs a donor of its own.
        slots: list[Box] = []
        for box in usable:
            if self._paper_placer.alike(box.rect).sum() > len(slots):
                slots.append(box)
        if not slots:
            return "no-fitting-donor"
        left = [box for box in old if box not in slots]
        signals = [leftover_signal(photo, candidate, left), *self._caption_signals(captions, candidate)]
        if not all(caption.allows(len(slots)) for caption in captions):
            signals.append(Signal("count", f"a caption's number does not fit the {len(slots)} pasted", 0.35))
        return Host(
            photo=photo,
            candidate=candidate,
            captions=tuple(caption.pair for caption in captions),
            slots=tuple(slots),
            removed=tuple(slots),
            others=(*rest, *left),
            guarded=tuple(_guarded(photo, rest, captions)),
            in_front=(),
            signals=strongest(signals),
        )

    def _clean_host(
        self, photo: Photo, captions: list[_Caption], old: list[Box], usable: list[Box], rest: list[Box]
    ) -> Host | str:
        candidate = old[0].category
        if any(box.crowd for box in old):
            return "crowd"
        numbers = range(1, min(len(_apart(usable)), MOST_CLEAN_SLOTS, max(1, len(self.donors))) + 1)
        number = max(numbers, key=lambda number: sum(caption.allows(number) for caption in captions))
        slots = _apart(usable)[:number]
        captions = self._kept(captions, lambda caption: caption.allows(number), "count")

        # Without a mask the whole box is erased, and with it whatever has no mask to save it.
        erased = [box.rect for box in old if not box.segmentation]
        lost = {
            box.category
            for box in _guarded(photo, rest, captions)
            if not box.segmentation and buried_share(box, erased, old) > MOST_ERASED
        }
        captions = self._kept(captions, lambda caption: not caption.named & lost, "buried")
        if "person" in lost:
            return "buries-person"
        if not captions:
            return "no-caption"

        guarded = _guarded(photo, rest, captions)
        in_front = [box for box in guarded if _stands_in_front(box, slots[0])]
        bare = sum(box.rect.area for box in old if box not in slots)
        share = len(captions) / max(1, len(self.catalog.captions_of(photo.id)))
        signals = [
            *self._caption_signals(captions, candidate),
            *burial_signals([box for box in guarded if not box.segmentation], erased, old),
            erasure_signal(photo, candidate, bare),
            Signal("few-captions", "most of the host's captions could not be used", 0.08 * ramp(share, 0.6, 0.2)),
        ]
        return Host(
            photo=photo,
            candidate=candidate,
            captions=tuple(caption.pair for caption in captions),
            slots=tuple(slots),
            removed=tuple(old),
            others=tuple(rest),
            guarded=tuple(box for box in guarded if box not in in_front),
            in_front=tuple(in_front),
            signals=strongest(signals),
        )

    def _kept(self, captions: list[_Caption], keep: Callable[[_Caption], bool], code: str) -> list[_Caption]:
        kept = list(filter(keep, captions))
        if len(kept) < len(captions):
            self.refusals.captions[code] += len(captions) - len(kept)
        return kept

    def _caption_signals(self, captions: Sequence[_Caption], candidate: str) -> list[Signal]:
        return [
            signal
            for caption in captions
            for signal in self.rewriter.signals(caption.pair.source, caption.pair.text, candidate, self.novel)
        ]


def _guarded(photo: Photo, boxes: Sequence[Box], captions: Sequence[_Caption]) -> list[Box]:
    """Noticeable people, and the main objects of each class that a caption names."""
    named = {name for caption in captions for name in caption.named}
    single = [box for box in boxes if not box.crowd]
    largest = {box.category: box.rect.area for box in sorted(single, key=lambda box: box.rect.area)}
    return [
        box
        for box in single
        if (box.category in named and box.rect.area >= largest[box.category] / 3)
        or (box.category == "person" and side(box.rect) >= NOTICEABLE_PERSON * photo_side(photo))
    ]


def _stands_in_front(box: Box, slot: Box) -> bool:
    """A cat on a bed stays in front of the couch; a man with a bat, or a table under a cake, goes behind."""
    return bool(box.segmentation) and box.rect.area <= 1.5 * slot.rect.area and not surrounds(box.rect, slot.rect)


def _apart(boxes: Sequence[Box]) -> list[Box]:
    """Leave out boxes that lie mostly within an earlier one, where a second object could not be told apart."""
    kept: list[Box] = []
    for box in boxes:
        if all(box.rect.overlap(other.rect) < 0.6 * box.rect.area for other in kept):
            kept.append(box)
    return kept
