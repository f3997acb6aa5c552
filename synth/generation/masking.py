"""Masks from a segmentation model, for the boxes that came without one. Each is found once and stored."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from synth.core.errors import UserError
from synth.core.memo import remembered
from synth.core.pretrained import Pretrained, recorded_revisions
from synth.data.geometry import length, side, window
from synth.data.masks import bounds_of, encode_mask
from synth.data.photos import read_photo
from synth.data.records import Box, Photo, Rect
from synth.generation.scenes import stands_in_front
from synth.quality.records import Host
from synth.vision.cache import loaded

FORMAT = 1  # part of every stored mask's name
MARGIN = 0.2  # of the box's side, shown around it
LEAST_IOU = 0.75  # as the model predicts it
LEAST_REACH = 0.8  # a box is tight, so a whole object spans this much of it both ways
SPECK = 0.03  # of the mask's area: smaller islands and holes are removed
MOST_SPARED = 2  # how many people and named things that touch an old object get a mask, which protects them


class MaskPredictor:
    def __init__(self, model: str, device: str | None, workspace_root: Path) -> None:
        setting = 'generate.mask_model ("none" does without)'
        self._source = Pretrained(model, setting, recorded=recorded_revisions(workspace_root))
        self._device, self._root = device, workspace_root
        self.has_model = model != "none"

    def with_mask(self, photo: Photo, box: Box) -> Box:
        """The box with a mask, unless the model is unsure of it or it fills too little of the box."""
        if box.segmentation or box.crowd or not self.has_model:
            return box
        inputs = FORMAT, self._source.cache_key, photo.id, photo.width, photo.height, box.rect
        try:
            found = remembered(self._root / "cache" / "masks", inputs, lambda: self._find(photo, box.rect))
        except _Unreadable:
            return box  # painting reports it
        bounds = bounds_of(found["mask"])
        whole = min(bounds.width / box.rect.width, bounds.height / box.rect.height) >= LEAST_REACH
        return replace(box, segmentation=found["mask"]) if whole and found["sure"] >= LEAST_IOU else box

    def with_host_masks(self, host: Host) -> Host:
        """The host with masks, so that only the old objects are erased, and not all that is in their boxes."""
        touching = [box for box in host.protected if any(box.rect.overlap(old.rect) for old in host.removed)]
        largest = sorted(touching, key=lambda box: -box.rect.area)[:MOST_SPARED]
        spared = [self.with_mask(host.photo, box) if box in largest else box for box in host.protected]
        # The boxes that are only erased may be many, and a small one leaves no smear.
        removed = [
            self.with_mask(host.photo, box) if box in host.slots or length(box.rect) > host.photo.width / 8 else box
            for box in host.removed
        ]
        in_front = [box for box in spared if stands_in_front(box, host.slots[0])]
        return replace(
            host,
            removed=tuple(removed),
            protected=tuple(box for box in spared if box not in in_front),
            in_front=(*host.in_front, *in_front),
        )

    def _find(self, photo: Photo, rect: Rect) -> dict[str, Any]:
        from synth.vision.segmenter import Segmenter

        try:
            pixels = read_photo(photo)
        except UserError:
            raise _Unreadable from None
        segmenter = loaded(Segmenter, self._source, self._device)
        self._source.pin_in(self._root)
        rows, columns = around = window(rect, photo, MARGIN * side(rect))
        within = rect._replace(x=rect.x - columns.start, y=rect.y - rows.start)
        found, mask = np.zeros((2, photo.height, photo.width), np.uint8)
        found[around], sure = segmenter.outline(pixels[around], within)
        inside = window(rect, photo)
        mask[inside] = 1 - _without_specks(1 - _without_specks(found[inside], found.sum()), found.sum())
        return {"mask": encode_mask(mask), "sure": round(sure, 2)}


class _Unreadable(Exception):
    """The photo is at fault, and not the model."""


def _without_specks(mask: Any, area: float) -> Any:
    """Pieces at the edge of the box stay, so that the background in a corner is not taken for a hole."""
    _, pieces, statistics, _ = cv2.connectedComponentsWithStats(np.ascontiguousarray(mask))
    kept = statistics[:, cv2.CC_STAT_AREA] >= SPECK * area
    kept[np.concatenate([pieces[0], pieces[-1], pieces[:, 0], pieces[:, -1]])] = True
    return mask * kept[pieces.astype(np.intp)]
