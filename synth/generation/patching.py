"""Giving an erased place the texture of its surroundings, one tile at a time from its rim inwards."""

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

SEARCH_SIDE = 112  # tiles are compared in a copy of about this size
TILE, STEP = 6, 3  # in that copy's pixels
KNOWN_WEIGHT = 8  # beside 1 for a pixel that is only the smooth fill
COST_PER_ROW, COST_PER_COLUMN = 2400, 400  # the same ground is likelier beside a place than above it
COST_OF_REPEATING = 60_000


def patch(image: MatLike, hole: MatLike, objects: MatLike) -> None:
    """`hole` has been filled smoothly. Nothing is copied from `objects`. Both masks hold 0 or 1."""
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
    trust = np.where(missing, 1, KNOWN_WEIGHT).astype(np.float32)
    taper = np.outer(*[np.hanning(TILE * scale + 2)[1:-1] ** 2] * 2)[..., None]
    sums, weights = np.zeros(pixels.shape), np.zeros((*pixels.shape[:2], 1))
    for top, left in _rim_first(missing):
        here = np.s_[top : top + TILE, left : left + TILE]
        weight = trust[here].ravel()
        costs = used + squares @ weight - 2 * (sources @ (weight.repeat(3) * small[here].ravel()))
        costs += COST_PER_ROW * np.abs(rows - top) + COST_PER_COLUMN * np.abs(columns - left)
        best = int(costs.argmin())
        used[(np.abs(rows - rows[best]) < 2) & (np.abs(columns - columns[best]) < 2)] += COST_OF_REPEATING
        open_ = trust[here] == 1
        small[here][open_] = sources[best].reshape(TILE, TILE, 3)[open_]
        trust[here][open_] = 2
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
