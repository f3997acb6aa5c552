"""The pairs of an object from `synth add`: a heap for a heap, and then one piece for one piece."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from synth.data.records import Photo, PhotoId
from synth.generation.filling import Filling
from synth.generation.heap_hosts import HeapHostFinder, heap_subjects
from synth.generation.heap_painter import heap_mask
from synth.generation.heap_planner import heap_plan, heap_plans
from synth.generation.licenses import forbids_derivatives
from synth.generation.pair_generator import PairGenerator
from synth.generation.records import Plan
from synth.generation.reports import build_report
from synth.pairs.records import Pair
from synth.quality.records import Donor, Host
from synth.settings import DetectorSettings
from synth.vision.matching import Matcher
from synth.vision.patches import PatchEmbedder, UnreadablePhoto
from synth.vision.predicted import predict_missing_boxes
from synth.vision.regions import SAME_THING, covered_by, like_the_subject

MOST_HEAPS = 30
FEWEST_HOSTS = 8  # no host has more than this part of K, or two pairs if that is more
MOST_LEFT = 0.25  # of a replaced piece's area: how much that looks like it may stay in sight
PATIENCE = 2000  # plans in a row whose hosts are spent


class AddedObjectGenerator:
    def __init__(self, pieces: PairGenerator, detector: DetectorSettings) -> None:
        self._pieces, self._detector, self.refusals = pieces, detector, pieces.refusals
        self._catalog, self._settings, self._novel = pieces.catalog, pieces.settings, pieces.novel
        self._embedder = PatchEmbedder(detector.device, self._catalog.root)
        self._boxes = self._catalog.boxes_of(self._novel, "partial")
        self._candidates = self._catalog.lexicon.entry(self._novel).candidates
        self._left_in_sight: dict[tuple[PhotoId, str], bool] = {}

    def generate(self, usual: Filling) -> dict[str, Any]:
        filling = _SparingFilling(**{each.name: getattr(usual, each.name) for each in fields(usual)})
        filling.refuses = self._leaves_some_in_sight
        hosts, donors = len(self._heap_hosts), len(self._heaps)
        filling.fill(
            heap_plans(self._settings, self._novel, self._heap_hosts, self._heaps, self.refusals), lambda plan: plan
        )
        if filling.missing > 0 and self._candidates and not all(box.crowd for box in self._boxes):
            heaped = () if self._catalog.annotated_classes() else heap_subjects(self._catalog)
            predict_missing_boxes(self._catalog, self._detector, [self._novel], passed_over=heaped)
            pieces = self._pieces.generate(filling)
            hosts, donors = hosts + pieces["hosts"], donors + pieces["donors"]
        report = build_report(filling, self._candidates, hosts, donors)
        if report["shortfall"]:
            report["shortfall"] = f"{report['shortfall'].partition(':')[0]}: {self._cause(hosts)}"
        return report

    def plans_of(self, pairs: Sequence[Pair]) -> Iterator[Plan]:
        """The plans that these stored pairs were painted from, as far as the data still gives them."""
        planned = (heap_plan(self._novel, host, donor) for host in self._heap_hosts for donor in self._heaps)
        heaps = {plan.id: plan for plan in planned}
        yield from (heaps[pair.id] for pair in pairs if pair.id in heaps)
        if others := [pair for pair in pairs if pair.id not in heaps]:
            yield from self._pieces.plans_of(others)

    @cached_property
    def _heaps(self) -> list[Donor]:
        """The largest of those that psnoc found."""
        boxes = sorted((box for box in self._boxes if box.crowd and box.predicted), key=lambda box: -box.rect.area)
        donors = (Donor(self._catalog.photo(box.photo_id), box, ()) for box in boxes)
        return [donor for donor in donors if self._licensed(donor.photo)][:MOST_HEAPS]

    @cached_property
    def _heap_hosts(self) -> list[Host]:
        catalog, model, inside = self._catalog, self._settings.judge_model, []
        for donor in self._heaps:
            try:
                patches = self._embedder.patches(donor.photo)
            except UnreadablePhoto:
                continue  # painting reports it
            share = cv2.resize(heap_mask(donor.box, donor.photo), patches.attention.shape[::-1])
            inside.append(patches.vectors[share > 0])
        if not inside:
            return []
        look = np.concatenate(inside).mean(axis=0)
        matcher = None if model == "none" else Matcher(model, self._detector.device, catalog.root)
        finder = HeapHostFinder(
            catalog, self._novel, look / np.linalg.norm(look), self._embedder, matcher, self._licensed, self.refusals
        )
        return finder.find(heap_subjects(catalog), self._candidates)

    def _leaves_some_in_sight(self, host: Host) -> bool:
        """A detector boxes three lemons of a heap, and misses the rest. Annotated boxes are taken to be complete."""
        if (slot := host.slots[0]).crowd or not slot.predicted:
            return False
        if (key := (host.photo.id, host.candidate)) not in self._left_in_sight:
            try:
                patches = self._embedder.patches(host.photo)
            except UnreadablePhoto:
                return False  # painting reports it
            piece = covered_by([slot.rect], patches, host.photo, margin=-0.5)
            erased = covered_by([box.rect for box in host.removed], patches, host.photo, margin=1)
            alike = like_the_subject(patches, piece) > SAME_THING - 0.05
            self._left_in_sight[key] = bool((alike & ~erased).sum() > MOST_LEFT * (alike & piece).sum())
        return self._left_in_sight[key]

    def _cause(self, hosts: int) -> str:
        if not self._boxes:
            return f"no crop of {self._novel} was found to paste. Cut-outs, or photos with boxes, would give some."
        if not self._candidates or not hosts:
            return "no other photo shows a thing that it could replace. A library with things more like it would."
        return f"its {hosts:,} hosts make no more good pairs. A larger library, or other candidates, would."

    def _licensed(self, photo: Photo) -> bool:
        return self._settings.licenses == "any" or not forbids_derivatives(photo)


@dataclass
class _SparingFilling(Filling):
    """A few photos give few hosts, and a set that one of them fills teaches that photo."""

    refuses: Callable[[Host], bool] = lambda _: False

    def fill(self, plans: Iterator[Plan], prepared: Callable[[Plan], Plan]) -> None:
        super().fill(self._spread(plans), prepared)

    def _spread(self, plans: Iterator[Plan]) -> Iterator[Plan]:
        uses = Counter(host for host, _ in self.members.values())
        most, skipped = max(2, math.ceil(self.k / FEWEST_HOSTS)), 0
        for plan in plans:
            is_spent = uses[plan.host.photo.id] >= most
            if is_spent or self.refuses(plan.host):
                self.refusals.pastes["host-spent" if is_spent else "old-in-sight"] += 1
                if (skipped := skipped + 1) > PATIENCE:
                    return
            else:
                uses[plan.host.photo.id] += self.statuses.get(plan.id) != "flagged"
                skipped = 0
                yield plan
