"""Finding the paired photos that can take a novel object."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from synth import console
from synth.data.records import Box, Photo, Rect
from synth.generation.geometry import photo_side, side, surrounds
from synth.generation.host_captions import CaptionWriter, HostCaption
from synth.generation.placement import PaperPlacer
from synth.generation.records import Donor, Host, Refusals
from synth.pairs.records import Signal
from synth.quality.noise import noise_of, ramp, strongest
from synth.quality.paste_signals import burial_signals, buried_share, erasure_signal, leftover_signal
from synth.settings import Recipe
from synth.workspace import Workspace

SMALLEST_SLOT = 0.035  # of the photo's side
MOST_CLEAN_SLOTS = 4
NOTICEABLE = 0.15  # of the photo's side: an object this large matters even if no caption names it
MOST_ERASED = 0.4  # of a named object


@dataclass(frozen=True, slots=True)
class _Scene:
    photo: Photo
    candidate: str
    old: list[Box]  # the candidate's boxes, largest first
    usable: list[Box]  # those that are neither crowds nor tiny
    rest: list[Box]


@dataclass(frozen=True)
class HostFinder:
    workspace: Workspace
    writer: CaptionWriter
    recipe: Recipe
    novel: str
    licensed: Callable[[Photo], bool]
    donors: Sequence[Donor]
    refusals: Refusals

    def find(self, candidates: Sequence[str], show_progress: bool) -> list[Host]:
        catalog = self.workspace.catalog
        places = dict.fromkeys((box.photo_id, name) for name in candidates for box in catalog.boxes_of(name, "paired"))
        hosts = []
        for photo_id, candidate in (
            console.track(places, f"Finding hosts for {self.novel}") if show_progress else places
        ):
            host = self._host(catalog.photo(photo_id), candidate)
            if isinstance(host, str):
                self.refusals.hosts[host] += 1
            else:
                hosts.append(host)
        return hosts

    def _host(self, photo: Photo, candidate: str) -> Host | str:
        """The host, or the name of the reason why the photo is not one."""
        if not self.licensed(photo):
            return "license"
        if not (sources := self.writer.naming(self.workspace.catalog.captions_of(photo.id), candidate)):
            return "not-named"
        boxes = self.workspace.catalog.boxes(photo.id)
        old = sorted((box for box in boxes if box.category == candidate), key=lambda box: -box.rect.area)
        usable = [box for box in old if not box.crowd and side(box.rect) >= SMALLEST_SLOT * photo_side(photo)]
        if not usable:
            return "tiny"
        scene = _Scene(photo, candidate, old, usable, [box for box in boxes if box.category != candidate])
        classes = {box.category for box in scene.rest}
        if not (captions := self.writer.rewritten(sources, candidate, self.novel, classes, self.refusals)):
            return "no-caption"
        return self._paper_host(scene, captions) if self.recipe == "paper" else self._clean_host(scene, captions)

    @cached_property
    def _paper_placer(self) -> PaperPlacer:
        return PaperPlacer(self.donors)

    def _paper_host(self, scene: _Scene, captions: list[HostCaption]) -> Host | str:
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
            if caption.carries:
                signals.append(Signal("covered", f"the rectangle covers what was on the {scene.candidate}", 0.4))
        return Host(
            photo=scene.photo,
            candidate=scene.candidate,
            captions=tuple(caption.pair for caption in captions),
            slots=tuple(slots),
            removed=tuple(slots),
            others=(*scene.rest, *left),
            guarded=tuple(_guarded(scene, captions)),
            in_front=(),
            signals=strongest(signals),
        )

    def _clean_host(self, scene: _Scene, captions: list[HostCaption]) -> Host | str:
        if any(box.crowd for box in scene.old):
            return "crowd"
        apart = _apart(scene.usable)[: max(1, min(MOST_CLEAN_SLOTS, len(self.donors)))]
        number = max(range(1, len(apart) + 1), key=lambda number: sum(caption.allows(number) for caption in captions))
        slots = apart[:number]
        captions = self._kept(captions, lambda caption: caption.allows(number), "count")

        # Without a mask the whole box is erased, and with it whatever has no mask to save it.
        erased = [box.rect for box in scene.old if not box.segmentation]
        unmasked = [box for box in _guarded(scene, captions) if not box.segmentation]
        lost = {box.category for box in unmasked if buried_share(box, erased, scene.old) > MOST_ERASED}
        if "person" in lost:
            return "buries-person"
        captions = self._kept(captions, lambda caption: not caption.named & lost, "buried")
        # "A man on a couch" holds only if the man will still be seen on it.
        seated = {box.category for box in _guarded(scene, captions) if _stays_on(box, slots[0], scene.photo)}
        captions = self._kept(
            captions, lambda caption: not caption.carries or bool(caption.named & seated), "not-on-it"
        )
        if not captions:
            return "no-caption"
        least_doubt = min(noise_of(caption.signals) for caption in captions)
        captions = self._kept(captions, lambda caption: noise_of(caption.signals) <= least_doubt, "doubtful")

        guarded = _guarded(scene, captions)
        in_front = [box for box in guarded if _stands_in_front(box, slots[0])]
        signals = [
            *self._signals(scene, slots, captions),
            *_doubts_about_erasing(scene, slots, guarded),
            *burial_signals([box for box in guarded if not box.segmentation], erased, scene.old),
            erasure_signal(scene.photo, scene.candidate, sum(box.rect.area for box in scene.old if box not in slots)),
        ]
        return Host(
            photo=scene.photo,
            candidate=scene.candidate,
            captions=tuple(caption.pair for caption in captions),
            slots=tuple(slots),
            removed=tuple(scene.old),
            others=tuple(scene.rest),
            guarded=tuple(box for box in guarded if box not in in_front),
            in_front=tuple(in_front),
            signals=strongest(signals),
        )

    def _kept(self, captions: list[HostCaption], keep: Callable[[HostCaption], bool], code: str) -> list[HostCaption]:
        self.refusals.captions.update(code for caption in captions if not keep(caption))
        return list(filter(keep, captions))

    def _signals(self, scene: _Scene, slots: Sequence[Box], captions: Sequence[HostCaption]) -> Iterator[Signal]:
        for caption in captions:
            yield from caption.signals
        # A van may be boxed as a truck and captioned as a car: then the caption is not about the slot at all.
        lexicon = self.workspace.lexicon
        peers = {*lexicon.entry(self.novel).candidates} & {*lexicon.entry(scene.candidate).candidates}
        unnamed = peers.difference(*(caption.named for caption in captions))
        for box in scene.rest:
            if box.category in unnamed:
                reason = f"the captions may mean the {box.category}, which stays"
                yield Signal("wrong-box", reason, 0.6 * ramp(box.rect.area / slots[0].rect.area, 0.4, 2))


def _doubts_about_erasing(scene: _Scene, slots: Sequence[Box], guarded: Sequence[Box]) -> Iterator[Signal]:
    spare = max((box.rect.area for box in scene.old if box not in slots), default=0.0) / slots[-1].rect.area
    yield Signal("wrong-box", f"the captions may mean a {scene.candidate} that is erased", 0.3 * ramp(spare, 0.25, 0.8))
    for box in scene.rest:
        if surrounds(slots[0].rect, box.rect):
            size = side(box.rect) / photo_side(scene.photo)
            if box not in guarded and size > NOTICEABLE:
                yield Signal("buried", f"covers a {box.category}, which a caption may name in other words", 0.3)
            elif box in guarded and size < NOTICEABLE:
                yield Signal("adrift", f"a small {box.category} is left in the middle of the paste", 0.25)


def _guarded(scene: _Scene, captions: Sequence[HostCaption]) -> list[Box]:
    """Noticeable people, whoever holds the old object, and the main objects of each class that a caption names."""
    named = {name for caption in captions for name in caption.named}
    main = scene.usable[0].rect
    single = [box for box in scene.rest if not box.crowd]
    largest = {box.category: box.rect.area for box in sorted(single, key=lambda box: box.rect.area)}
    return [
        box
        for box in single
        if (box.category in named and box.rect.area >= largest[box.category] / 3)
        or (box.category == "person" and side(box.rect) >= NOTICEABLE * photo_side(scene.photo))
        or (box.category == "person" and box.rect.area > main.area and box.rect.overlap(main) > 0)
    ]


def _stands_in_front(box: Box, slot: Box) -> bool:
    """A cat on a bed stays in front of the couch; a man with a bat, or a table under a cake, goes behind."""
    return bool(box.segmentation) and box.rect.area <= 1.5 * slot.rect.area and not surrounds(box.rect, slot.rect)


def _stays_on(box: Box, slot: Box, photo: Photo) -> bool:
    """Whether it is painted over the paste, or has the slot under its feet as a surfer has a board."""
    rect, feet = box.rect, box.rect.y + box.rect.height
    underfoot = slot.rect.y + slot.rect.height / 2 > feet - rect.height / 4 and feet < 0.98 * photo.height
    reach = Rect(rect.x, rect.y, rect.width, 1.1 * rect.height)
    return reach.overlap(slot.rect) > 0 and (underfoot or _stands_in_front(box, slot))


def _apart(boxes: Sequence[Box]) -> list[Box]:
    """Leave out boxes that lie mostly within an earlier one, where a second object could not be told apart."""
    kept: list[Box] = []
    for box in boxes:
        if all(box.rect.overlap(other.rect) < 0.6 * box.rect.area for other in kept):
            kept.append(box)
    return kept
