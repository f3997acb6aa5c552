"""The sheet of an added object's crops, and the names by which the user picks one out."""

import math
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from synth.core.errors import UserError
from synth.data.additions import Additions
from synth.data.crop_sheet import write_crop_sheet
from synth.data.masks import mask_of
from synth.data.own_photos import OwnPhoto
from synth.data.photos import read_photo
from synth.data.problems import listed
from synth.data.records import Box, PhotoId, Rect

MOST_CROPS = 400

CropKey = tuple[PhotoId, Rect]


class Crop(NamedTuple):
    own: OwnPhoto
    box: Box
    number: int  # within its photo, from 1

    @property
    def key(self) -> CropKey:
        return self.own.photo.id, self.box.rect

    @property
    def label(self) -> str:
        return self.own.source.name + f":{self.number}" * (len(self.own.boxes) > 1)


def sheet_path(root: Path, name: str) -> Path:
    return root / "objects" / f"{name.replace(' ', '-')}.png"


def crops_to_check(photos: Sequence[OwnPhoto]) -> list[Crop]:
    """The least sure come first, since those are the ones to look at."""
    return sorted(_crops(photos), key=lambda crop: (crop.own.score or 1, crop.own.source))[:MOST_CROPS]


def write_sheet(root: Path, name: str) -> None:
    path, dropped = sheet_path(root, name), Additions(root).dropped(name)
    if crops := crops_to_check(Additions(root).photos_of(name)):
        write_crop_sheet(path, (_labelled(crop, dropped) for crop in crops), len(crops))
    else:
        path.unlink(missing_ok=True)


def crops_called(label: str, photos: Sequence[OwnPhoto]) -> set[CropKey]:
    """By its label on the sheet: "03.jpg:2" is one crop, and "03.jpg" all those of that photo."""
    file, _, number = label.rpartition(":")
    file, number = (file, number) if number.isdecimal() else (label, "")
    named = [own for own in photos if f"/{own.source.as_posix()}".endswith(_ending(file))]
    if len(named) > 1:
        raise UserError(f"'{file}' could be {listed([own.source for own in named], ' or ')}. Give more of its path.")
    if not (crops := [crop for crop in _crops(named) if number in ("", str(crop.number))]):
        raise UserError(
            f"There is no crop '{label}'. Give a label from the sheet of crops, such as 03.jpg or 03.jpg:2."
        )
    return {crop.key for crop in crops}


def _ending(file: str) -> str:
    """The sheet shortens a long name to "..." and its end."""
    if file.startswith("..."):
        return file.removeprefix("...")
    path = Path(file).expanduser()
    return path.resolve().as_posix() if len(path.parts) > 1 and path.is_file() else f"/{path.as_posix()}"


def _crops(photos: Sequence[OwnPhoto]) -> Iterator[Crop]:
    return (Crop(own, box, number) for own in photos for number, box in enumerate(own.boxes, 1))


def _labelled(crop: Crop, dropped: Collection[CropKey]) -> tuple[Image.Image, str, str]:
    own, box, _ = crop
    pixels, is_dropped = read_photo(own.photo), crop.key in dropped
    if box.crowd and (mask := mask_of(box, own.photo.width, own.photo.height)) is not None:
        pixels = np.where(mask[..., None], pixels, pixels // 4)
    x, y, width, height = box.rect
    bounds = math.floor(x), math.floor(y), math.ceil(x + width), math.ceil(y + height)
    notes = ["given" if own.score is None else f"score {own.score:.2f}"]
    notes += ["heap"] * box.crowd + ["kept back"] * own.kept + ["DROPPED"] * is_dropped
    return Image.fromarray(pixels // 3 + 160 if is_dropped else pixels).crop(bounds), crop.label, ", ".join(notes)
