"""How copies of one heap can hide all of another. It works on a coarse grid over the host."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from synth.vision.regions import Mask

CELLS = 36  # along the side of a square of the host's area
ZOOMS = (0.8, 1.0, 1.2, 1.45)  # of the donor, where 1 gives both photos the same area
MOST_LAYERS = 5
MOST_BARE = 0.012  # the share of the old heap that may be left to shadow
COST_OF_LAYER, COST_OF_DOUBLING = 0.05, 0.22
COST_OF_CUT_EDGE = 3  # in cells left bare, for each cell in which a copy ends at its photo's straight edge


@dataclass(frozen=True, slots=True)
class Cover:
    zoom: float
    corners: tuple[tuple[float, float], ...]  # of each copy of the donor's photo, in the host's pixels; top one first

    @property
    def cost(self) -> float:
        return COST_OF_LAYER * (len(self.corners) - 1) + COST_OF_DOUBLING * abs(math.log2(self.zoom))


def cover(old: Mask, new: Mask) -> Cover | None:
    """The cheapest, if any will do. The masks are of the host's heap and the donor's, each as large as its photo."""
    cell = math.sqrt(old.size) / CELLS
    wanted = (_shrunk(old, cell) > 0.05).astype(np.float32)
    covers = (_at_zoom(wanted, _shrunk(new, math.sqrt(new.size) / CELLS / zoom) > 0.95, zoom, cell) for zoom in ZOOMS)
    return min(filter(None, covers), key=lambda each: each.cost, default=None)


def _shrunk(mask: Mask, cell: float) -> NDArray[np.float32]:
    size = max(1, round(mask.shape[1] / cell)), max(1, round(mask.shape[0] / cell))
    return np.asarray(cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA), np.float32)


def _at_zoom(wanted: NDArray[np.float32], heap: NDArray[np.bool_], zoom: float, cell: float) -> Cover | None:
    """Greedily: each copy hides the most of what is still bare."""
    if MOST_LAYERS * heap.sum() < wanted.sum():
        return None
    rows, columns = heap.shape
    worth = np.pad(heap, 1, "edge") * np.float32(-COST_OF_CUT_EDGE)
    worth[1:-1, 1:-1] = heap
    bare, corners = np.pad(wanted, ((rows + 1,), (columns + 1,))), []
    for _ in range(MOST_LAYERS):
        gains = cv2.matchTemplate(bare, worth, cv2.TM_CCORR).round()  # rounded, so that all processors agree
        top, left = (int(place) + 1 for place in np.unravel_index(gains.argmax(), gains.shape))
        bare[top : top + rows, left : left + columns][heap] = 0
        corners.append(((left - columns - 1) * cell, (top - rows - 1) * cell))
        if bare.sum() <= MOST_BARE * wanted.sum():
            return Cover(zoom, tuple(corners))
    return None
