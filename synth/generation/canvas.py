"""A host made ready for pasting, and its annotations afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray
from pycocotools import mask as rle

from synth.data.geometry import photo_side, side, surrounds, window
from synth.data.masks import bounds_of, encode_mask, mask_of
from synth.data.photos import read_photo
from synth.data.records import Box, Photo, Rect
from synth.generation.inpainting import fill_smoothly, fill_with_patches
from synth.quality.lighting import Light, light_of
from synth.quality.records import Host

# Values of the instance map. Any other is the number of a paste, counted from 1.
HOST, ERASED = 0, 255
LEAST_VISIBLE = 0.15  # an object with less of itself left is no longer annotated


@dataclass(frozen=True, slots=True)
class Canvas:
    pixels: MatLike  # (H, W, 3) uint8
    instances: MatLike  # (H, W) uint8
    front: MatLike | None  # (H, W) uint8: 255 where the host stays in front of any paste
    masks: tuple[dict[str, Any] | None, ...]  # of `host.others`, as RLE
    light: Light

    @property
    def nbytes(self) -> int:
        return self.pixels.nbytes + 2 * self.instances.nbytes


def prepare(host: Host, erase_old: bool) -> Canvas:
    photo = host.photo
    pixels = np.array(read_photo(photo))
    instances = np.zeros((photo.height, photo.width), np.uint8)
    if not erase_old:
        return Canvas(pixels, instances, None, tuple(_encoded(box, photo) for box in host.others), light_of(pixels))

    front, spared = _union(host.in_front, photo), _union(host.protected, photo, not_under=host.removed)
    hole = np.zeros_like(instances)
    for box in host.removed:
        # Outlines are drawn loosely and boxes are predicted loosely; a rim left behind gives the old object away.
        reach = round(photo_side(photo) / 110 + side(box.rect) / (15 if box.predicted else 45))
        area = window(box.rect, photo, margin=reach + 1)
        shape = _mask_or_box(box, photo)[area]
        grown = cv2.dilate(shape, np.ones((2 * reach + 1, 2 * reach + 1), np.uint8))
        hole[area] |= grown > spared[area]
        if box.segmentation:
            hole[area] |= shape
    hole &= ~front
    objects = cv2.dilate(front | spared, np.ones((5, 5), np.uint8))
    fill_smoothly(pixels, hole, objects)
    fill_with_patches(pixels, hole, np.maximum(objects, _things(host)))
    instances[hole > 0] = ERASED
    soft_front = cv2.blur(front * 255, (3, 3)) if host.in_front else None
    return Canvas(pixels, instances, soft_front, tuple(_encoded(box, photo) for box in host.others), light_of(pixels))


def boxes_after(host: Host, canvas: Canvas, instances: MatLike, pasted: Sequence[tuple[Box, bool]]) -> tuple[Box, ...]:
    """Every object in the result, cut down to what shows of it. `pasted` says of each paste whether it has a mask."""
    photo, boxes = host.photo, []
    by_column = cv2.transpose(instances).T  # the order in which RLE runs
    for number, (box, has_mask) in enumerate(pasted, 1):
        shown = encode_mask(by_column == number)
        if rle.area(shown):
            boxes.append(replace(box, rect=bounds_of(shown), segmentation=shown if has_mask else None))
    untouched = None
    for box, mask in zip(host.others, canvas.masks, strict=True):
        area = window(box.rect, photo)
        if not cv2.countNonZero(instances[area]):
            boxes.append(box if mask is None else replace(box, segmentation=mask))
        elif mask is None:
            visible = (instances[area] == HOST).view(np.uint8)
            if cv2.countNonZero(visible) >= LEAST_VISIBLE * visible.size:
                x, y, width, height = cv2.boundingRect(visible)
                boxes.append(replace(box, rect=Rect(area[1].start + x, area[0].start + y, width, height)))
        else:
            untouched = untouched or encode_mask(by_column == HOST)
            left = rle.merge([mask, untouched], intersect=True)
            if rle.area(left) >= max(1, LEAST_VISIBLE * rle.area(mask)):
                segmentation = {"size": left["size"], "counts": left["counts"].decode()}
                boxes.append(replace(box, rect=bounds_of(left), segmentation=segmentation))
    return tuple(boxes)


def _encoded(box: Box, photo: Photo) -> dict[str, Any] | None:
    mask = mask_of(box, photo.width, photo.height)
    return None if mask is None else encode_mask(mask)


def _mask_or_box(box: Box, photo: Photo) -> NDArray[np.uint8]:
    if (mask := mask_of(box, photo.width, photo.height)) is None:
        mask = np.zeros((photo.height, photo.width), bool)
        mask[window(box.rect, photo)] = True
    return np.ascontiguousarray(mask, np.uint8)


def _things(host: Host) -> NDArray[np.uint8]:
    """What must not be copied as background: people, and all that is not large enough to be the ground."""
    things = np.zeros((host.photo.height, host.photo.width), np.uint8)
    for box in host.others:
        if box.category == "person" or not any(surrounds(box.rect, old.rect) for old in host.removed):
            things |= _mask_or_box(box, host.photo)
    return things


def _union(boxes: Sequence[Box], photo: Photo, not_under: Sequence[Box] = ()) -> NDArray[np.uint8]:
    """The masks of `boxes` together, but for things that hold an old object: a table's mask includes its cake."""
    union = np.zeros((photo.height, photo.width), np.uint8)
    for box in boxes:
        holds_old = box.category != "person" and any(surrounds(box.rect, old.rect) for old in not_under)
        if not holds_old and (mask := mask_of(box, photo.width, photo.height)) is not None:
            union |= mask
    return union
