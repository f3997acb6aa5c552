"""Photos and boxes, as the rest of psnoc sees them."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

PhotoId = int | str  # a string of digits is read as its number

# "kept" photos are those that `synth add` holds back: they have labels, no captions, and are never trained on.
Part = Literal["paired", "partial", "val", "test", "kept"]

# COCO's polygons, or its RLE with string counts.
Segmentation = list[list[float]] | dict[str, Any]


class Rect(NamedTuple):
    """The one box convention: left, top, width and height, in pixels of the upright photo."""

    x: float
    y: float
    width: float
    height: float

    @property
    def area(self) -> float:
        return self.width * self.height

    def overlap(self, other: "Rect") -> float:
        """The area that both cover."""
        across = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        down = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        return max(0.0, across) * max(0.0, down)


def shuffled(key: PhotoId) -> bytes:
    """A sort key that draws the same sample on every run."""
    return hashlib.sha256(str(key).encode()).digest()


@dataclass(frozen=True, slots=True)
class Photo:
    id: PhotoId
    path: Path
    width: int
    height: int
    license: str | None = None
    license_url: str | None = None
    url: str | None = None


@dataclass(frozen=True, slots=True)
class Box:
    photo_id: PhotoId
    category: str  # the lexicon's name for the class, such as "racket"
    rect: Rect
    crowd: bool = False  # not one real object: a group or, in Open Images, also a drawing or an interior
    segmentation: Segmentation | None = None
    predicted: bool = False  # found by a detector, not labelled by a person
