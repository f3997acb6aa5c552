"""From a score for each patch to regions of the photo. A mask holds 0 or 1 for each pixel."""

import cv2
import numpy as np
from numpy.typing import NDArray

from synth.data.records import Photo, Rect
from synth.vision.patches import PATCHES, Floats, Patches

Mask = NDArray[np.uint8]

SEEDS = 60
SAME_THING = 0.65  # the cosine above which a patch shows the same thing as the seeds


def mask_above(scores: Floats, level: float, photo: Photo) -> Mask:
    return (cv2.resize(scores, (photo.width, photo.height), interpolation=cv2.INTER_LINEAR) > level).astype(np.uint8)


def grown(mask: Mask, patches: float) -> Mask:
    """By this many patches of the photo. A negative number shrinks it, but not from the photo's edge."""
    if patches < 0:
        return np.asarray(1 - grown(1 - mask, -patches), np.uint8)
    distances = cv2.distanceTransform(1 - mask, cv2.DIST_L2, 5)  # dilation is slow with a large disc
    return np.asarray(distances <= patches * (mask.size / PATCHES) ** 0.5, np.uint8)


def closed(mask: Mask, patches: float, largest_hole: float) -> Mask:
    """Without the gaps between things, nor holes of up to this share of the photo, such as a sticker leaves."""
    whole = grown(grown(mask, patches), -patches) | mask
    _, holes, statistics, _ = cv2.connectedComponentsWithStats(1 - whole)
    small = statistics[:, cv2.CC_STAT_AREA] <= largest_hole * mask.size
    return np.asarray(whole | small[holes.astype(np.intp)], np.uint8)


def islands(mask: Mask, least_area: float) -> list[Mask]:
    """Its connected parts of at least this many pixels, the largest first."""
    count, parts, statistics, _ = cv2.connectedComponentsWithStats(mask)
    areas = statistics[:, cv2.CC_STAT_AREA]
    large = sorted((part for part in range(1, count) if areas[part] >= least_area), key=lambda part: -int(areas[part]))
    return [(parts == part).astype(np.uint8) for part in large]


def bounds(mask: Mask) -> Rect:
    return Rect(*map(float, cv2.boundingRect(mask)))


def solidity(mask: Mask) -> float:
    """The share of its convex hull that it fills: near 1 for a heap, and less for animals with legs and necks."""
    return float(mask.sum() / max(1.0, cv2.contourArea(cv2.convexHull(cv2.findNonZero(mask)))))


def covered_by(rects: list[Rect], patches: Patches, photo: Photo, margin: float = 0) -> NDArray[np.bool_]:
    """(rows, columns): the patches whose middle lies in one of the boxes, grown by `margin` patches."""
    rows, columns = patches.attention.shape
    down, across = np.mgrid[:rows, :columns] + 0.5
    inside = np.zeros((rows, columns), bool)
    for rect in rects:
        x, y, width, height = np.array(rect) * np.tile([columns / photo.width, rows / photo.height], 2)
        reach_x, reach_y = (max(0.5, side / 2 + margin) for side in (width, height))
        inside |= (abs(across - x - width / 2) <= reach_x) & (abs(down - y - height / 2) <= reach_y)
    return inside


def like_the_subject(patches: Patches, within: NDArray[np.bool_] | None = None) -> Floats:
    """(rows, columns): each patch's cosine with what the photo, or that part of it, is mainly of."""
    flat, allowed = patches.flat, np.ones(patches.attention.size, bool) if within is None else within.ravel()
    attention = np.minimum(patches.attention.ravel(), np.quantile(patches.attention, 0.9))  # a few are outliers
    support = (flat[allowed] @ flat[allowed].T - 0.5).clip(0) @ attention[allowed]
    seeds = flat[allowed][np.argsort(-support, kind="stable")[: max(1, min(SEEDS, allowed.sum() // 3))]]
    for _ in range(3):
        cosines = flat @ seeds.mean(axis=0) / np.linalg.norm(seeds.mean(axis=0))
        seeds = flat[allowed & (cosines >= min(SAME_THING, cosines[allowed].max()))]
    return np.asarray(cosines.reshape(patches.attention.shape), np.float32)
