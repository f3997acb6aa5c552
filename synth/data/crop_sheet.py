"""A contact sheet of crops, for checking them at a glance."""

import math
from collections.abc import Iterable
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from synth.core.atomic import atomic_path

COLUMNS = 8
CELL = 168
LABEL_HEIGHT = 34
PADDING = 4
LONGEST_LABEL = 24


def write_crop_sheet(path: Path, crops: Iterable[tuple[Image.Image, str, str]], count: int) -> None:
    """Each of the `count` crops comes with its photo's file name and a note."""
    size = min(COLUMNS, count) * CELL, math.ceil(count / COLUMNS) * (CELL + LABEL_HEIGHT)
    sheet = Image.new("RGB", size, "whitesmoke")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(12)
    for place, (crop, file, note) in enumerate(crops):
        left, top = place % COLUMNS * CELL, place // COLUMNS * (CELL + LABEL_HEIGHT)
        scale = (CELL - 2 * PADDING) / max(crop.size)
        crop = crop.resize((max(1, round(crop.width * scale)), max(1, round(crop.height * scale))))
        sheet.paste(crop, (left + (CELL - crop.width) // 2, top + CELL - PADDING - crop.height))
        name = file if len(file) <= LONGEST_LABEL else f"...{file[3 - LONGEST_LABEL :]}"
        pen.text((left + PADDING, top + CELL), f"{name}\n{note}", fill="black", font=font)
    with atomic_path(path) as unfinished:
        sheet.save(unfinished, "PNG", compress_level=3)
