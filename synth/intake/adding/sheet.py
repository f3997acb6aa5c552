"""The sheet of an added object's crops."""

import math
from collections.abc import Collection, Sequence
from pathlib import Path

from PIL import Image

from synth.data.crop_sheet import write_crop_sheet
from synth.data.own_photos import OwnPhoto
from synth.data.photos import read_photo
from synth.data.records import Box, PhotoId

MOST_CROPS = 400


def sheet_path(root: Path, name: str) -> Path:
    return root / "objects" / f"{name.replace(' ', '-')}.png"


def write_sheet(path: Path, photos: Sequence[OwnPhoto], kept: Collection[PhotoId]) -> None:
    """The photos with the lowest detector scores come first, since those are the ones to look at."""
    crops = [(own, box) for own in sorted(photos, key=lambda own: own.score or 1) for box in own.boxes][:MOST_CROPS]
    if crops:
        write_crop_sheet(path, (_labelled(own, box, own.photo.id in kept) for own, box in crops), len(crops))


def _labelled(own: OwnPhoto, box: Box, kept: bool) -> tuple[Image.Image, str, str]:
    x, y, width, height = box.rect
    bounds = math.floor(x), math.floor(y), math.ceil(x + width), math.ceil(y + height)
    notes = ["given" if own.score is None else f"score {own.score:.2f}"] + ["kept back"] * kept
    return Image.fromarray(read_photo(own.photo)).crop(bounds), own.source.name, ", ".join(notes)
