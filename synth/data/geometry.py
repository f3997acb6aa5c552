"""Measures of boxes within photos."""

import math

from synth.data.records import Photo, Rect

Window = tuple[slice, slice]


def side(rect: Rect) -> float:
    """The side of a square with the same area."""
    return math.sqrt(rect.area)


def photo_side(photo: Photo) -> float:
    return math.sqrt(photo.width * photo.height)


def window(rect: Rect, photo: Photo, margin: float = 0) -> Window:
    """The rows and columns that `rect` covers: at least one pixel, and none outside the photo."""
    left = min(max(0, round(rect.x - margin)), photo.width - 1)
    top = min(max(0, round(rect.y - margin)), photo.height - 1)
    right = max(left + 1, min(photo.width, round(rect.x + rect.width + margin)))
    bottom = max(top + 1, min(photo.height, round(rect.y + rect.height + margin)))
    return slice(top, bottom), slice(left, right)


def whole_pixels(rect: Rect, photo: Photo) -> Rect:
    rows, columns = window(rect, photo)
    return Rect(columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)


def surrounds(outer: Rect, inner: Rect) -> bool:
    """Whether `outer` is the larger and holds nearly all of `inner`, as a table does a cake."""
    return outer.area > inner.area and outer.overlap(inner) >= 0.85 * inner.area


def gap(one: Rect, other: Rect) -> float:
    """The distance between two boxes: 0 if they touch."""
    across = max(0.0, one.x - other.x - other.width, other.x - one.x - one.width)
    down = max(0.0, one.y - other.y - other.height, other.y - one.y - one.height)
    return math.hypot(across, down)


def towards(rect: Rect, person: Rect) -> tuple[float, float]:
    """The direction from the middle of `rect` to a person's chest, across and down, of length 1 or else 0."""
    across = person.x + person.width / 2 - rect.x - rect.width / 2
    down = person.y + person.height / 3 - rect.y - rect.height / 2
    length = math.hypot(across, down) or 1.0
    return across / length, down / length


def head_of(person: Rect) -> Rect:
    """Where the head of a standing or sitting person usually is."""
    return Rect(person.x + person.width / 5, person.y, person.width * 3 / 5, person.height / 4)


def length(rect: Rect) -> float:
    return max(rect.width, rect.height)


def runs_off(rect: Rect, photo: Photo) -> bool:
    margins = rect.x, rect.y, photo.width - rect.x - rect.width, photo.height - rect.y - rect.height
    return min(margins) < photo_side(photo) / 100
