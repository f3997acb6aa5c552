"""COCO's three spellings of a mask: polygons, run lengths in a list, and run lengths in a string."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

from synth.data.records import Box, Rect, Segmentation


def mask_of(box: Box, width: int, height: int) -> NDArray[np.bool_] | None:
    """The box's mask as (height, width), or None if it has none that covers a pixel of a photo of this size."""
    segmentation = box.segmentation
    if isinstance(segmentation, dict):
        runs = _runs(segmentation)
        if runs is None or list(segmentation["size"]) != [height, width]:
            return None
    else:
        # pycocotools walks along every edge, so a stray point far outside would fill the memory.
        reach = 4 * max(width, height)
        polygons = [np.clip(polygon, -reach, reach).tolist() for polygon in _polygons(segmentation)]
        if not polygons:
            return None
        runs = _unpack(coco_mask.merge(coco_mask.frPyObjects(polygons, height, width))["counts"].decode())
    mask = np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(width, height).T
    return np.ascontiguousarray(mask) if any(runs[1::2]) else None


def encode_mask(mask: NDArray[Any]) -> dict[str, Any]:
    encoded = coco_mask.encode(np.asfortranarray(mask != 0).view(np.uint8))
    return {"size": list(mask.shape), "counts": encoded["counts"].decode()}


def tidy_segmentation(value: object) -> Segmentation | None:
    """What a file's `segmentation` holds, as polygons or string RLE; None if it is no mask."""
    if not isinstance(value, dict):
        return _polygons(value) or None
    if (runs := _runs(value)) is None:
        return None
    size = [int(side) for side in value["size"]]
    return {"size": size, "counts": coco_mask.frPyObjects({"size": size, "counts": runs}, *size)["counts"].decode()}


def bounds_of(segmentation: Segmentation) -> Rect:
    if isinstance(segmentation, dict):
        return Rect(*coco_mask.toBbox(segmentation).tolist())
    xs = [x for polygon in segmentation for x in polygon[0::2]]
    ys = [y for polygon in segmentation for y in polygon[1::2]]
    return Rect(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))


def _polygons(value: object) -> list[list[float]]:
    if not isinstance(value, list) or not value:
        return []
    polygons = []
    for polygon in value if isinstance(value[0], list) else [value]:
        try:
            numbers = list(map(float, polygon))
        except (TypeError, ValueError, OverflowError):
            continue
        if len(numbers) >= 6 and len(numbers) % 2 == 0 and math.isfinite(sum(numbers)):
            polygons.append(numbers)
    return polygons


def _runs(rle: dict[str, Any]) -> list[int] | None:
    """The run lengths, if they fill the stated size. pycocotools' decoder trusts them, and reads stray memory."""
    try:
        height, width = map(int, rle["size"])
        counts = rle["counts"]
        runs = _unpack(counts) if isinstance(counts, str) else list(map(int, counts))
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
    return runs if runs and min(*runs, height, width) >= 0 and 0 < sum(runs) == height * width < 2**32 else None


def _unpack(counts: str) -> list[int]:
    """Each character holds five bits and a "more" bit. From the fourth on, a run is relative to the one two before."""
    runs: list[int] = []
    number = shift = 0
    for character in counts:
        bits = ord(character) - 48
        number |= (bits & 31) << shift
        shift += 5
        if not bits & 32:
            if bits & 16:
                number -= 1 << shift
            runs.append(number + runs[-2] if len(runs) > 2 else number)
            number = shift = 0
    return runs
