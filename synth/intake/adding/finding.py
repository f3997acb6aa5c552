"""Where an added object is in its photos: by what they share first, and by its name where that gives a closer box."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from PIL import Image

from synth.core import events
from synth.data.catalog import Catalog
from synth.data.geometry import window
from synth.data.masks import encode_mask
from synth.data.photos import read_photo
from synth.data.records import Box, Photo, PhotoId
from synth.settings import Settings
from synth.vision.likeness import ON_THE_KIND, Likeness
from synth.vision.matching import Matcher
from synth.vision.patches import PATCHES, PatchEmbedder
from synth.vision.predicted import search_phrases
from synth.vision.regions import Mask, bounds, closed, islands, mask_above, solidity

LEAST_TYPICAL = 0.8  # a photo that is less like the rest than this, beside their median, is not searched
SHARE_OF_LARGEST = 0.5  # that another region of the photo must have
LEAST_PATCHES = 4
LEAST_HEAP, LEAST_SOLID = 0.1, 0.7  # a heap's share of the photo, and of its own convex hull
LEAST_AGREEMENT = 0.25  # the share of a detector's box that lies on what the photos share
SURE_DETECTION = 0.3  # needs no agreement, since the object may be too small for the patches


class Found(NamedTuple):
    boxes: list[Box]
    score: float


@dataclass(frozen=True)
class Finder:
    catalog: Catalog
    settings: Settings
    name: str
    embedder: PatchEmbedder
    likeness: Likeness
    typical: float

    def find(self, photos: Sequence[Photo], knows_word: bool) -> tuple[dict[PhotoId, Found], bool]:
        """A heap is a crowd box with a mask. Also whether the detector, now or before, has proved to know the word."""
        found, shared = {}, {}
        for photo in events.track(photos, f"Looking for {self.name}"):
            patches = self.embedder.patches(photo)
            shared[photo.id] = mask_above(self.likeness.where(patches), ON_THE_KIND, photo)
            score = min(1.0, self.likeness.nearest(patches) / self.typical)
            found[photo.id] = Found(self._regions(photo, shared[photo.id]) if score >= LEAST_TYPICAL else [], score)
        # In a heap the detector would box single pieces, which only annotated hosts have a use for.
        if not self.catalog.annotated_classes():
            photos = [photo for photo in photos if not any(box.crowd for box in found[photo.id].boxes)]
        named = {photo.id: self._named(photo, shared[photo.id]) for photo in events.track(photos, "Checking by name")}
        # If it knows the word, its boxes are closer. What the photos share may be a skateboard with its rider.
        if knows_word := knows_word or 2 * sum(bool(each.boxes) for each in named.values()) >= max(1, len(named)):
            for key, (boxes, score) in named.items():
                heaps = [box for box in found[key].boxes if box.crowd]
                found[key] = Found(heaps + boxes, score or found[key].score)
        return found, knows_word

    def _regions(self, photo: Photo, shared: Mask) -> list[Box]:
        regions = islands(closed(shared, 0.6, largest_hole=0.01), LEAST_PATCHES * shared.size / PATCHES)
        pixels, boxes = read_photo(photo), []
        for region in regions[:3]:
            if region.sum() >= SHARE_OF_LARGEST * regions[0].sum():
                rect = bounds(region)
                if self._is_one(Image.fromarray(pixels[window(rect, photo)])):
                    boxes.append(Box(photo.id, self.name, rect, predicted=True))
                elif region is regions[0] and region.mean() >= LEAST_HEAP and solidity(region) >= LEAST_SOLID:
                    boxes.append(Box(photo.id, self.name, rect, True, encode_mask(region), predicted=True))
        return boxes

    def _is_one(self, crop: Image.Image) -> bool:
        if self.settings.generate.judge_model == "none":
            return True
        entry = self.catalog.lexicon.entry(self.name)
        texts = [f"one {entry.singular}", *(f"{many} {entry.plural}" for many in ("two", "a pile of", "a bunch of"))]
        return bool(self._matcher.log_odds(crop, [f"a photo of {text}." for text in texts]).argmax() == 0)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.settings.generate.judge_model, self.settings.detector.device, self.catalog.root)

    def _named(self, photo: Photo, shared: Mask) -> Found:
        from synth.vision.detector import load_detector

        settings, phrases = self.settings.detector, {self.name: search_phrases(self.catalog.lexicon.entry(self.name))}
        detections = load_detector(settings, self.catalog.root).find(read_photo(photo), phrases, settings.threshold)
        agreed = [
            each
            for each in detections[self.name]
            if each.score >= SURE_DETECTION or shared[window(each.rect, photo)].mean() >= LEAST_AGREEMENT
        ]
        boxes = [Box(photo.id, self.name, each.rect, predicted=True) for each in agreed]
        return Found(boxes, agreed[0].score if agreed else 0)
