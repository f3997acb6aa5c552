"""Inpaints the hole that an old object leaves: first with smooth colour, then with patches from the same photo."""

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

MOST_TEXTURE = 8  # the strongest texture that is copied, of 255: enough for grass, too little for an object
SEARCH_SIDE = 112  # tiles are compared in a copy of about this size
TILE, STEP = 6, 3  # in that copy's pixels
KNOWN_WEIGHT = 8  # beside 1 for a pixel that is only the smooth fill
COST_PER_ROW, COST_PER_COLUMN = 2400, 400  # the same ground is likelier beside a place than above it
COST_OF_REPEATING = 60_000


def fill_smoothly(image: MatLike, hole: MatLike, objects: MatLike) -> None:
    """Fill `hole` in place with the colours around it and the texture beside it. Both masks hold 0 or 1.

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
    fill = cv2.add(_push_pull(pixels, known), _mirrored_texture(pixels, known), dtype=cv2.CV_8U)
    # The fill fades in outside the hole, so nothing of what was inside shows through.
    weight = np.maximum(cv2.blur(hole.astype(np.float32), (5, 5)) * 2 * known, hole).clip(0, 1).astype(np.float32)
    pixels[:] = cv2.blendLinear(fill, pixels, weight, 1 - weight)


def _push_pull(pixels: MatLike, known: MatLike) -> MatLike:
    """Average the known pixels down a pyramid, and on the way up let each level fill the gaps of the next."""
    weight = known.astype(np.float32)
    levels = [cv2.merge([*cv2.split(cv2.copyTo(pixels, known).astype(np.float32)), weight])]
    while max(levels[-1].shape[:2]) > 1:
        levels.append(cv2.pyrDown(levels[-1]))
    colours = np.full((1, 1, 3), 127, np.float32)
    for level in reversed(levels[2:]):
        sums, weights = level[..., :3], level[..., 3:]
        confidence = np.minimum(1, 3 * weights) if level.shape[:2] != (1, 1) else weights > 0
        coarse = cv2.resize(colours, level.shape[1::-1], interpolation=cv2.INTER_LINEAR)
        colours = (confidence * sums / np.maximum(weights, 1e-9) + (1 - confidence) * coarse).astype(np.float32)
    return cv2.resize(colours.clip(0, 255).astype(np.uint8), pixels.shape[1::-1], interpolation=cv2.INTER_LINEAR)


def _mirrored_texture(pixels: MatLike, known: MatLike) -> MatLike:
    """Fine detail, mirrored into each gap from the known pixels of the same row."""
    height, width = known.shape
    sure = cv2.erode(known, np.ones((7, 7), np.uint8))
    detail = (
        cv2.subtract(pixels, cv2.blur(pixels, (5, 5)), dtype=cv2.CV_16S).clip(-MOST_TEXTURE, MOST_TEXTURE)
        * sure[..., None]
    )
    columns = np.arange(width, dtype=np.int32)
    left = np.maximum.accumulate(np.where(sure, columns, -4 * width), axis=1)
    right = np.minimum.accumulate(np.where(sure, columns, 5 * width)[:, ::-1], axis=1)[:, ::-1]
    from_left = columns - left <= right - columns
    distance = np.minimum(columns - left, right - columns)
    reach = 24 - np.abs(distance % 48 - 24)  # back and forth over the nearest pixels
    sources = np.where(from_left, left - reach, right + reach).astype(np.float32)
    rows = np.repeat(np.arange(height, dtype=np.float32)[:, None], width, axis=1)
    return cv2.remap(detail.astype(np.int16), sources, rows, cv2.INTER_NEAREST, borderMode=cv2.BORDER_CONSTANT)


def fill_with_patches(image: MatLike, hole: MatLike, objects: MatLike) -> None:
    """After `fill_smoothly`, copy the best matching tiles into `hole` from its rim inwards, but none from `objects`."""
    height, width = hole.shape
    scale = max(1, round(max(height, width) / SEARCH_SIDE))
    padding = (0, -height % scale), (0, -width % scale)
    pixels = np.pad(image, (*padding, (0, 0)), "edge")
    size = pixels.shape[1] // scale, pixels.shape[0] // scale
    missing, barred = (_any_in_blocks(np.pad(mask, padding), scale) for mask in (hole, np.maximum(hole, objects)))
    if min(size) <= TILE or not missing.any():
        return
    rows, columns = np.nonzero(~sliding_window_view(barred, (TILE, TILE)).any(axis=(2, 3)))
    if not len(rows):
        return
    # Whole numbers whose sums stay under 2**24, so that every processor finds the same sums and so the same tiles.
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA).astype(np.float32) - 128
    sources = sliding_window_view(small, (TILE, TILE, 3))[rows, columns, 0].reshape(len(rows), -1)
    squares, used = (sources**2).reshape(len(rows), -1, 3).sum(axis=2), np.zeros(len(rows))
    confidence = np.where(missing, 1, KNOWN_WEIGHT).astype(np.float32)
    taper = np.outer(*[np.hanning(TILE * scale + 2)[1:-1] ** 2] * 2)[..., None]
    sums, weights = np.zeros(pixels.shape), np.zeros((*pixels.shape[:2], 1))
    for top, left in _rim_first(missing):
        here = np.s_[top : top + TILE, left : left + TILE]
        weight = confidence[here].ravel()
        costs = used + squares @ weight - 2 * (sources @ (weight.repeat(3) * small[here].ravel()))
        costs += COST_PER_ROW * np.abs(rows - top) + COST_PER_COLUMN * np.abs(columns - left)
        best = int(costs.argmin())
        used[(np.abs(rows - rows[best]) < 2) & (np.abs(columns - columns[best]) < 2)] += COST_OF_REPEATING
        open_ = confidence[here] == 1
        small[here][open_] = sources[best].reshape(TILE, TILE, 3)[open_]
        confidence[here][open_] = 2
        there, whence = (
            np.s_[y * scale : (y + TILE) * scale, x * scale : (x + TILE) * scale]
            for y, x in ((top, left), (rows[best], columns[best]))
        )
        sums[there] += taper * pixels[whence]
        weights[there] += taper
    inside = hole > 0
    image[inside] = (sums[:height, :width][inside] / weights[:height, :width][inside]).round()


def _any_in_blocks(mask: MatLike, scale: int) -> NDArray[np.bool_]:
    return np.asarray(mask.reshape(mask.shape[0] // scale, scale, -1, scale).max(axis=(1, 3)), dtype=bool)


def _rim_first(missing: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The corners of the tiles that cover what is missing."""
    depth = cv2.distanceTransform(missing.astype(np.uint8), cv2.DIST_L1, 3)
    tops, lefts = (sorted({*range(0, extent - TILE, STEP), extent - TILE}) for extent in missing.shape)
    tiles = ((depth[top : top + TILE, left : left + TILE].sum(), top, left) for top in tops for left in lefts)
    return [(top, left) for deep, top, left in sorted(tiles) if deep]
