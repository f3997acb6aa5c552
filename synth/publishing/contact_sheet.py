"""A sample of pairs on one picture, each above its first caption."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont, ImageOps

from synth.data.photos import read_photo
from synth.pairs.standing import ReviewedPair

SAMPLE_SIZE, COLUMNS = 16, 4
PICTURE = (300, 225)
GAP, LINE_HEIGHT, MOST_LINES = 12, 18, 3


def sample_of(groups: Iterable[Sequence[ReviewedPair]]) -> list[ReviewedPair]:
    """As many of each group as of the others. Ids are hashes, so the lowest are a fair sample that stays the same."""
    shuffled = [sorted(group, key=lambda kept: kept.pair.id) for group in groups]
    dealt = (kept for kept in chain.from_iterable(zip_longest(*shuffled)) if kept is not None)
    return sorted(islice(dealt, SAMPLE_SIZE), key=lambda kept: kept.pair.novel)


def draw_sheet(cells: Sequence[tuple[Path, str]], path: Path) -> None:
    font = ImageFont.truetype(Path(matplotlib.get_data_path()) / "fonts/ttf/DejaVuSans.ttf", 14)
    captions = [_wrapped(f"{number}. {caption}", font) for number, (_, caption) in enumerate(cells, start=1)]
    across, down = PICTURE[0] + GAP, PICTURE[1] + max(map(len, captions)) * LINE_HEIGHT + 2 * GAP
    size = min(COLUMNS, len(cells)) * across + GAP, math.ceil(len(cells) / COLUMNS) * down + GAP
    sheet = Image.new("RGB", size, "white")
    draw = ImageDraw.Draw(sheet)
    for place, ((file, _), lines) in enumerate(zip(cells, captions, strict=True)):
        x, y = GAP + place % COLUMNS * across, GAP + place // COLUMNS * down
        sheet.paste(ImageOps.pad(Image.fromarray(read_photo(file)), PICTURE, color="#eef0f3"), (x, y))
        for row, line in enumerate(lines):
            draw.text((x, y + PICTURE[1] + 5 + row * LINE_HEIGHT), line, "#22262b", font)
    sheet.save(path, quality=88)


def _wrapped(text: str, font: ImageFont.FreeTypeFont) -> list[str]:
    first, *words = text.split()
    lines = [first]
    for word in words:
        if font.getlength(f"{lines[-1]} {word}") <= PICTURE[0]:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    if len(lines) > MOST_LINES:
        lines[MOST_LINES - 1] += "…"
    return [_cut_to_fit(line, font) for line in lines[:MOST_LINES]]


def _cut_to_fit(line: str, font: ImageFont.FreeTypeFont) -> str:
    line = line[: PICTURE[0]]
    while font.getlength(line) > PICTURE[0]:
        line = line[:-2] + "…"
    return line
