"""A contact sheet of the crops, for checking them at a glance."""

import math
from collections.abc import Collection, Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from synth.core.atomic import atomic_path
from synth.data.own_photos import OwnPhoto
from synth.data.photos import read_photo
from synth.data.records import PhotoId

COLUMNS = 8
CELL = 168
LABEL_HEIGHT = 34
PADDING = 4
MOST_CROPS = 400
LONGEST_LABEL = 24


def write_sheet(path: Path, photos: Sequence[OwnPhoto], kept: Collection[PhotoId]) -> None:
    """The detector's least sure photos come first, since those are the ones to look at."""
    crops = [(own, box) for own in sorted(photos, key=lambda own: own.score or 1) for box in own.boxes][:MOST_CROPS]
    size = min(COLUMNS, len(crops)) * CELL, math.ceil(len(crops) / COLUMNS) * (CELL + LABEL_HEIGHT)
    sheet = Image.new("RGB", size, "whitesmoke")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(12)
    for place, (own, box) in enumerate(crops):
        left, top = place % COLUMNS * CELL, place // COLUMNS * (CELL + LABEL_HEIGHT)
        x, y, width, height = box.rect
        bounds = math.floor(x), math.floor(y), math.ceil(x + width), math.ceil(y + height)
        crop = Image.fromarray(read_photo(own.photo)).crop(bounds)
        scale = (CELL - 2 * PADDING) / max(crop.size)
        crop = crop.resize((max(1, round(crop.width * scale)), max(1, round(crop.height * scale))))
        sheet.paste(crop, (left + (CELL - crop.width) // 2, top + CELL - PADDING - crop.height))
        name = (
            own.source.name if len(own.source.name) <= LONGEST_LABEL else f"...{own.source.name[3 - LONGEST_LABEL :]}"
        )
        notes = ["given" if own.score is None else f"score {own.score:.2f}"] + ["kept back"] * (own.photo.id in kept)
        pen.text((left + PADDING, top + CELL), f"{name}\n{', '.join(notes)}", fill="black", font=font)
    with atomic_path(path) as unfinished:
        sheet.save(unfinished, "PNG", compress_level=3)
