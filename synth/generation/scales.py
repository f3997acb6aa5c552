"""How large each class is beside the others, learned from the training photos in which several appear together."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean, median
from typing import Self

from synth.data.catalog import Catalog
from synth.data.geometry import gap, length, runs_off, side
from synth.data.records import Box, Photo

MOST_PHOTOS = 10_000  # of each part
FEWEST_NEIGHBOURS = 3
ITERATIONS = 30
LEVEL = 0.35  # bases this close, as a share of the taller box, are equally far from the camera


class Scales:
    def __init__(self, neighbours: Iterable[tuple[Box, Box]]) -> None:
        """Fits one size for each class to the size ratios of `neighbours`: pairs of boxes that stand side by side."""
        ratios: dict[str, list[tuple[str, float]]] = defaultdict(list)
        for one, other in neighbours:
            ratio = math.log(length(one.rect) / length(other.rect))
            ratios[one.category].append((other.category, ratio))
            ratios[other.category].append((one.category, -ratio))
        self._sizes = dict.fromkeys(sorted(ratios), 0.0)  # as logarithms
        for _ in range(ITERATIONS):
            for name in self._sizes:
                self._sizes[name] = median(self._sizes[other] + ratio for other, ratio in ratios[name])
        self._sizes = {name: size for name, size in self._sizes.items() if len(ratios[name]) >= FEWEST_NEIGHBOURS}

    @classmethod
    def of(cls, catalog: Catalog) -> Self:
        photos = [*catalog.photos("paired")[:MOST_PHOTOS], *catalog.photos("partial")[:MOST_PHOTOS]]
        return cls(pair for photo in photos for pair in _neighbours(photo, catalog.boxes(photo.id)))

    def length_at(self, name: str, slot: Box, others: Sequence[Box], photo: Photo) -> float | None:
        """The longer side that this class would have in the slot's place, or None if nothing there tells."""
        beside = [box for box in others if not box.crowd and not runs_off(box.rect, photo) and _together(box, slot)]
        people = [box for box in beside if box.category == "person"]
        # The largest neighbour is the reference, since a small one may really be far behind.
        references = [slot, *sorted(people or beside, key=lambda box: -box.rect.area)[:1]]
        guesses = [
            math.log(length(box.rect)) - self._sizes[box.category] for box in references if box.category in self._sizes
        ]
        return math.exp(self._sizes[name] + fmean(guesses)) if guesses and name in self._sizes else None


def _neighbours(photo: Photo, boxes: Sequence[Box]) -> Iterable[tuple[Box, Box]]:
    """The largest whole box of each class, with those of other classes that are beside it."""
    whole = [box for box in boxes if not box.crowd and not runs_off(box.rect, photo)]
    largest = list({box.category: box for box in sorted(whole, key=lambda box: box.rect.area)}.values())
    return ((one, other) for place, one in enumerate(largest) for other in largest[:place] if _together(one, other))


def _together(one: Box, other: Box) -> bool:
    """They stand side by side, or the smaller is on the larger or in its hands."""
    small, large = sorted((one.rect, other.rect), key=side)
    level = abs(small.y + small.height - large.y - large.height) < LEVEL * min(small.height, large.height)
    return gap(small, large) < (side(large) if level else side(small) / 10)
