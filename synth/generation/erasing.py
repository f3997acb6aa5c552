"""Filling the hole that an old object leaves."""

import cv2
import numpy as np
from cv2.typing import MatLike

GRAIN = 8  # the strongest detail that is borrowed, in levels of 255: enough for grass, too little for an object


def erase(image: MatLike, hole: MatLike, objects: MatLike) -> None:
    """Fill `hole` in place with the colours around it and the grain beside it. Both masks hold 0 or 1.

    Nothing is taken from `objects`, so that a person's shirt does not run into the background.
    """
    x, y, width, height = cv2.boundingRect(hole)
    if not width:
        return
    margin = max(12, min(width, height) // 2)
    area = slice(max(0, y - margin), y + height + margin), slice(max(0, x - margin), x + width + margin)
    pixels, hole = image[area], hole[area]
    known = 1 - cv2.bitwise_or(hole, objects[area])
    if not known.any():
        known = 1 - hole
    fill = cv2.add(_spread(pixels, known), _borrowed_grain(pixels, known), dtype=cv2.CV_8U)
    # The fill fades in outside the hole, so nothing of what was inside shows through.
    weight = np.maximum(cv2.blur(hole.astype(np.float32), (5, 5)) * 2 * known, hole).clip(0, 1).astype(np.float32)
    pixels[:] = cv2.blendLinear(fill, pixels, weight, 1 - weight)


def _spread(pixels: MatLike, known: MatLike) -> MatLike:
    """Average the known pixels down a pyramid, and on the way up let each level fill the gaps of the next."""
    weight = known.astype(np.float32)
    levels = [cv2.merge([*cv2.split(cv2.copyTo(pixels, known).astype(np.float32)), weight])]
    while max(levels[-1].shape[:2]) > 1:
        levels.append(cv2.pyrDown(levels[-1]))
    colours = np.full((1, 1, 3), 127, np.float32)
    for level in reversed(levels[2:]):
        sums, weights = level[..., :3], level[..., 3:]
        trust = np.minimum(1, 3 * weights) if level.shape[:2] != (1, 1) else weights > 0
        coarse = cv2.resize(colours, level.shape[1::-1], interpolation=cv2.INTER_LINEAR)
        colours = (trust * sums / np.maximum(weights, 1e-9) + (1 - trust) * coarse).astype(np.float32)
    return cv2.resize(colours.clip(0, 255).astype(np.uint8), pixels.shape[1::-1], interpolation=cv2.INTER_LINEAR)


def _borrowed_grain(pixels: MatLike, known: MatLike) -> MatLike:
    """Fine detail, mirrored into each gap from the known pixels of the same row."""
    height, width = known.shape
    sure = cv2.erode(known, np.ones((7, 7), np.uint8))
    detail = cv2.subtract(pixels, cv2.blur(pixels, (5, 5)), dtype=cv2.CV_16S).clip(-GRAIN, GRAIN) * sure[..., None]
    columns = np.arange(width, dtype=np.int32)
    left = np.maximum.accumulate(np.where(sure, columns, -4 * width), axis=1)
    right = np.minimum.accumulate(np.where(sure, columns, 5 * width)[:, ::-1], axis=1)[:, ::-1]
    from_left = columns - left <= right - columns
    distance = np.minimum(columns - left, right - columns)
    reach = 24 - np.abs(distance % 48 - 24)  # back and forth over the nearest pixels
    sources = np.where(from_left, left - reach, right + reach).astype(np.float32)
    rows = np.repeat(np.arange(height, dtype=np.float32)[:, None], width, axis=1)
    return cv2.remap(detail.astype(np.int16), sources, rows, cv2.INTER_NEAREST, borderMode=cv2.BORDER_CONSTANT)
