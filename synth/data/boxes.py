"""From a file's `bbox` values to rectangles that lie inside their photos."""

import math
from collections.abc import Mapping
from itertools import islice
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from synth.data.coco import Annotation, CocoFile
from synth.data.masks import bounds_of, tidy_segmentation
from synth.data.problems import Problems, counted, listed
from synth.data.records import Box, PhotoId, Rect, Segmentation

NEARLY_ALL = 0.98
MASKS_COMPARED = 500
_NO_BOX = (math.nan,) * 4


class StoredBox(NamedTuple):
    """A box as a row of the catalog, with its mask still the JSON that the file held."""

    photo: PhotoId
    category: str
    x: float
    y: float
    width: float
    height: float
    crowd: bool
    predicted: float  # above 0: our detector's confidence; below 0: minus the annotation's own score; else 0
    segmentation: bytes | msgspec.Raw

    @property
    def confidence(self) -> float:
        return abs(self.predicted) or 1.0

    def unpacked(self) -> Box:
        mask = _parsed_mask(self.segmentation)
        rect = Rect(self.x, self.y, self.width, self.height)
        return Box(self.photo, self.category, rect, bool(self.crowd), mask, self.predicted > 0)

    @classmethod
    def of(cls, box: Box) -> "StoredBox":
        return cls(
            box.photo_id, box.category, *box.rect, box.crowd, box.predicted, msgspec.json.encode(box.segmentation)
        )


class Owner(NamedTuple):
    """The photo that a file's id stands for."""

    id: PhotoId
    width: float
    height: float


def boxes_in(
    file: CocoFile, owners: Mapping[PhotoId, Owner], names: Mapping[PhotoId, str], problems: Problems
) -> list[StoredBox]:
    """The file's boxes on the photos in `owners`, clipped. `names` gives the class of each category id."""
    objects = [annotation for annotation in file.objects if annotation.image_id in owners]
    if not objects:
        return []
    photos = [owners[annotation.image_id] for annotation in objects]
    rects = np.array([_numbers(annotation) for annotation in objects])  # (n, 4)
    sizes = np.array([photo[1:] for photo in photos], dtype=float)  # (n, 2)
    readable = np.isfinite(rects).all(axis=1)
    rects[~readable] = 0
    _check_convention(file, objects, rects, sizes, problems)

    rects = clipped(rects, sizes)
    usable = (rects[:, 2:] > 0).all(axis=1)
    for code, faulty, cause in (
        ("unreadable-box", ~readable, "whose 'bbox' is not four numbers"),
        ("empty-box", readable & ~usable, "with no area inside the photo"),
    ):
        if ids := list(dict.fromkeys(objects[index].image_id for index in np.flatnonzero(faulty))):
            count = counted(int(faulty.sum()), "box", "boxes")
            problems.warning(code, f"{file.path}: left out {count} {cause}, on photo {listed(ids)}.", ids)
    return [
        StoredBox(
            photo.id, names[one.category_id], x, y, width, height, _is_set(one.iscrowd), _score(one), one.segmentation
        )
        for one, photo, x, y, width, height, keep in zip(objects, photos, *rects.T.tolist(), usable.flat, strict=True)
        if keep
    ]


def clipped(rects: NDArray[np.float64], sizes: NDArray[np.float64]) -> NDArray[np.float64]:
    """Cut (n, 4) boxes to photos of (n, 2) sizes. A box that is inside keeps its numbers exactly."""
    start, extent = rects[:, :2], rects[:, 2:]
    inside = np.clip(start, 0, sizes)
    return np.hstack([inside, np.minimum(extent - np.maximum(-start, 0), sizes - inside).clip(0)])


def _parsed_mask(text: bytes | msgspec.Raw) -> Segmentation | None:
    try:
        return tidy_segmentation(msgspec.json.decode(text))
    except (msgspec.ValidationError, RecursionError):  # a number too large for a float, or endless brackets
        return None


def _score(annotation: Annotation) -> float:
    score = annotation.score
    return -float(score) if type(score) in (int, float) and 0 < score < 1 else 0


def _is_set(flag: object) -> bool:
    return flag in (1, "1", "true", "True")


def _numbers(annotation: Annotation) -> tuple[float, ...]:
    try:
        if not annotation.bbox:
            mask = _parsed_mask(annotation.segmentation)
            return bounds_of(mask) if mask else _NO_BOX
        x, y, width, height = annotation.bbox
        return (float(x), float(y), float(width), float(height)) if type(annotation.bbox) is list else _NO_BOX
    except (TypeError, ValueError, OverflowError):
        return _NO_BOX


def _check_convention(
    file: CocoFile, objects: list[Annotation], rects: NDArray[Any], sizes: NDArray[Any], problems: Problems
) -> None:
    """Refuse a file whose boxes are normalised or corner pairs throughout. Clipping them would hide the mistake."""
    stated = rects.any(axis=1)
    if not stated.any():
        return
    remedy = "COCO's bbox is [left, top, width, height] in pixels: convert them."
    fractions = (np.abs(rects) < 1.05).all(axis=1)
    if fractions[stated].mean() >= NEARLY_ALL and (rects % 1).any():
        problems.error("normalised-boxes", f"{file.path}: the boxes are normalised to between 0 and 1. {remedy}")
        return
    start, end = rects[:, :2], rects[:, 2:]
    if ((end >= start) & (end <= sizes + 2)).all(axis=1)[stated].mean() < NEARLY_ALL:
        return
    overflowing = (start + end > 1.05 * sizes).any(axis=1).sum()
    areas = np.array([one.area if isinstance(one.area, int | float) else math.nan for one in objects], dtype=float)
    area_of_corners = np.isclose(areas, (end - start).prod(axis=1), rtol=1e-3) & start.any(axis=1)
    if overflowing < max(2, 0.1 * stated.sum()) and area_of_corners[stated].mean() <= 0.5:
        return
    # Where there are masks, they tell corner pairs from boxes that are simply wrong, or that truly overhang.
    masked = ((row, mask) for row in np.flatnonzero(stated) if (mask := _parsed_mask(objects[row].segmentation)))
    if sample := dict(islice(masked, MASKS_COMPARED)):
        outlines, own = np.array([bounds_of(mask) for mask in sample.values()]), rects[list(sample)]
        if _agree(own, outlines):
            return
        if not _agree(np.hstack([own[:, :2], own[:, 2:] - own[:, :2]]), outlines):
            message = f"{file.path}: the boxes disagree with their own polygons, and overhang the photos."
            problems.error(
                "boxes-disagree", f"{message} Export it again, or remove 'bbox' so that the polygons are used."
            )
            return
    problems.error("corner-boxes", f"{file.path}: the boxes are corner pairs, [x1, y1, x2, y2]. {remedy}")


def _agree(rects: NDArray[Any], outlines: NDArray[Any]) -> bool:
    slack = 2 + 0.1 * np.tile(outlines[:, 2:], 2)
    return bool((np.abs(rects - outlines) <= slack).all(axis=1).mean() > 0.5)
