"""Cutting a donor out of its photo."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from cv2.typing import MatLike

from synth.core import atomic
from synth.data.geometry import side, window
from synth.data.masks import mask_of
from synth.data.photos import read_photo
from synth.quality.records import Donor

FORMAT = 1  # part of every cached outline's name, so another release never reads it
LONGEST_SIDE = 768
GRABCUT_SIDE = 96


@dataclass(frozen=True, slots=True)
class Cutout:
    pixels: MatLike  # (h, w, 3) uint8: the donor's box
    mask: MatLike  # (h, w) uint8: 255 on the object
    labelled: bool  # the mask came with the annotations

    @property
    def nbytes(self) -> int:
        return self.pixels.nbytes + self.mask.nbytes


def cut_out(donor: Donor, outlines: Path | None) -> Cutout:
    """Crop the donor. If it has no mask, estimate one and keep it in `outlines`, or with None take the whole box."""
    photo, rect = donor.photo, donor.box.rect
    image, inside = read_photo(photo), window(rect, photo)
    labelled = mask_of(donor.box, photo.width, photo.height)
    pixels = _at_most(image[inside], LONGEST_SIDE)
    size = pixels.shape[1::-1]
    if labelled is not None and labelled[inside].any():
        return Cutout(pixels, resized(labelled[inside].astype(np.uint8) * 255, *size), labelled=True)
    if outlines is None:
        return Cutout(pixels, np.full(pixels.shape[:2], 255, np.uint8), labelled=False)

    rows, columns = window(rect, photo, margin=0.15 * side(rect))
    scene = _at_most(image[rows, columns], GRABCUT_SIDE)
    down, across = scene.shape[0] / (rows.stop - rows.start), scene.shape[1] / (columns.stop - columns.start)
    top, left = int((inside[0].start - rows.start) * down), int((inside[1].start - columns.start) * across)
    bottom, right = round((inside[0].stop - rows.start) * down), round((inside[1].stop - columns.start) * across)
    box = slice(top, max(top + 1, bottom)), slice(left, max(left + 1, right))
    path = (
        outlines / f"{hashlib.sha256(f'{FORMAT} {scene.shape} {box}'.encode() + scene.tobytes()).hexdigest()[:24]}.npy"
    )
    if not path.exists():
        with atomic.atomic_path(path) as unfinished:
            np.save(unfinished, estimate_outline(scene, box))
    return Cutout(pixels, resized(np.load(path), *size), labelled=False)


def estimate_outline(scene: MatLike, box: tuple[slice, slice]) -> MatLike:
    """The convex hull of what GrabCut finds in `box`, or a rounded box if that is not believable.

    The hull keeps some background, which harms far less than a hole in the object would.
    """
    height, width = scene[box].shape[:2]
    ys, xs = ((2 * np.arange(height) + 1) / height - 1)[:, None], (2 * np.arange(width) + 1) / width - 1
    rounded: MatLike = ((ys**4 + xs**4 <= 1) * 255).astype(np.uint8)
    if min(height, width) < 8:
        return np.full((height, width), 255, np.uint8)
    labels = np.full(scene.shape[:2], cv2.GC_BGD, np.uint8)
    labels[box] = np.where(rounded, cv2.GC_PR_FGD, cv2.GC_PR_BGD)
    labels[box][ys**2 + xs**2 < 0.04] = cv2.GC_FGD
    cv2.setRNGSeed(1)  # GrabCut starts from k-means
    cv2.grabCut(scene, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_MASK)
    found = np.isin(labels[box], (cv2.GC_FGD, cv2.GC_PR_FGD)).astype(np.uint8)
    points = cv2.findNonZero(cv2.morphologyEx(found, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8)))
    if points is None:
        return rounded
    _, _, across, down = cv2.boundingRect(points)
    if across < 0.85 * width or down < 0.85 * height:  # a box is tight, so an object reaches all its sides
        return rounded
    return cv2.fillConvexPoly(np.zeros((height, width), np.uint8), cv2.convexHull(points), (255,))


def resized(image: MatLike, width: int, height: int) -> MatLike:
    # Halving first gives area averaging's smoothness at a fraction of its cost.
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)


def _at_most(image: MatLike, longest: int) -> MatLike:
    scale = min(1.0, longest / max(image.shape[:2]))
    return resized(image, max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale)))


def on_grey(cutout: Cutout, side: int) -> MatLike:
    """In the middle of a grey square, as input for a model."""
    pixels, mask = scaled_to_fit(cutout, side)
    height, width = mask.shape
    tile = np.full((side, side, 3), 128, np.uint8)
    top, left = (side - height) // 2, (side - width) // 2
    alpha = mask[..., None] / 255
    tile[top : top + height, left : left + width] = pixels * alpha + 128 * (1 - alpha)
    return tile


def scaled_to_fit(cutout: Cutout, side: int) -> tuple[MatLike, MatLike]:
    scale = (side - 6) / max(cutout.mask.shape)
    height, width = (max(1, round(length * scale)) for length in cutout.mask.shape)
    return resized(cutout.pixels, width, height), resized(cutout.mask, width, height)
