"""Paints a donor's heap over all of a host's."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from synth.core import atomic
from synth.core.errors import UserError
from synth.data.geometry import window
from synth.data.masks import encode_mask, mask_of
from synth.data.photos import read_photo
from synth.data.records import Box, Photo
from synth.generation.covering import Cover, cover
from synth.generation.painter import JPEG_QUALITY, Painter, Unreadable
from synth.generation.records import Plan
from synth.pairs.records import Pair, Paste
from synth.vision.regions import Mask, bounds, grown

Pixels = NDArray[np.uint8]

SHADOW = 0.3  # of the new heap's mean colour, where no copy of it reaches
OUTLINE_BAND = 1.0  # in patches: how far an edge may move to follow the outlines of the pieces
MOST_HIDDEN = 0.5  # of another object's box, for it to stay annotated


class HeapPainter(Painter):
    """It paints single pieces as usual."""

    def paint(self, plan: Plan) -> Pair | Unreadable:
        if not plan.host.slots[0].crowd:
            return super().paint(plan)
        host, (donor,), (slot,), photos = plan.host, plan.donors, plan.host.slots, []
        for photo in (host.photo, donor.photo):
            try:
                photos.append(read_photo(photo))
            except UserError as error:
                return Unreadable(photo.id, str(error))
        old, new = heap_mask(slot, host.photo), heap_mask(donor.box, donor.photo)
        layout = cover(old, new)
        assert layout  # or there would be no plan
        pixels, painted = painted_over(photos[0], old, photos[1], new, layout)
        _, jpeg = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
        atomic.write_bytes(self.path_of(plan), jpeg.tobytes())
        heap = Box(host.photo.id, plan.novel, bounds(painted), True, encode_mask(painted), predicted=True)
        others = [box for box in host.others if painted[window(box.rect, host.photo)].mean() <= MOST_HIDDEN]
        return self._pair(plan, (Paste(slot.rect, *donor.key, heap.rect),), (heap, *others))


def heap_mask(box: Box, photo: Photo) -> Mask:
    mask = mask_of(box, photo.width, photo.height)
    assert mask is not None
    return mask.astype(np.uint8)


def painted_over(host: Pixels, old: Mask, donor: Pixels, new: Mask, layout: Cover) -> tuple[Pixels, Mask]:
    """The picture, and where the new heap is in it. No pixel of `old` shows."""
    scale = layout.zoom * math.sqrt(old.size / new.size)
    size = round(new.shape[1] * scale), round(new.shape[0] * scale)
    resized = cv2.resize(donor, size, interpolation=cv2.INTER_CUBIC if scale > 1 else cv2.INTER_AREA)
    mask = cv2.resize(new, size, interpolation=cv2.INTER_NEAREST)
    heap, reached = np.full_like(host, SHADOW * donor[new > 0].mean(axis=0)), np.zeros_like(old)
    for left, top in reversed(layout.corners):
        shift = np.array([[1, 0, round(left)], [0, 1, round(top)]], np.float32)
        copy = np.asarray(cv2.warpAffine(resized, shift, old.shape[::-1], borderMode=cv2.BORDER_REPLICATE), np.uint8)
        within = np.asarray(cv2.warpAffine(mask, shift, old.shape[::-1]), np.uint8)
        # Over a lower copy this one may end early, at the edge of a piece.
        needed = grown(within, -2 * OUTLINE_BAND) | (within & (1 - reached))
        heap = _blended(copy, heap, _along_outlines(copy, needed, within))
        reached |= within
    painted = _along_outlines(heap, old, grown(old, OUTLINE_BAND) & reached | old)
    result = _blended(heap, host, painted)
    result[old > 0] = heap[old > 0]
    return result, painted


def _along_outlines(pixels: Pixels, least: Mask, most: Mask) -> Mask:
    """A mask between these two, whose edge follows the edges in the picture."""
    markers = np.pad(np.where(least, 1, np.where(most, 0, 2)).astype(np.int32), 1, "edge")  # watershed spoils the rim
    cv2.watershed(np.pad(cv2.GaussianBlur(pixels, (0, 0), 1), ((1, 1), (1, 1), (0, 0)), "edge"), markers)
    smooth = cv2.GaussianBlur((markers[1:-1, 1:-1] != 2).astype(np.float32), (0, 0), math.sqrt(most.size) / 90) > 0.5
    return np.asarray(smooth & most | least, np.uint8)


def _blended(above: Pixels, below: Pixels, mask: Mask) -> Pixels:
    weight = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), math.sqrt(mask.size) / 220).clip(0, 1)
    return np.asarray(cv2.blendLinear(above, below, weight, 1 - weight), np.uint8)
