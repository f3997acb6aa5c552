"""Draws test photos with a step's captions, so that a reader can label the false ones.

    python -m benchmarks.caption_sheets OUT --workspace DIR

Run `captioner eval` first. The photos are chosen by their ids alone. benchmarks/caption_labels.csv is the
model-labelled sample that docs/pretrained.md describes.
"""

import argparse
import textwrap
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

from captioner.metrics.results import read_results
from captioner.training.choosing import some_of
from captioner.training.runs import DEFAULT_RUN, StepFolder
from synth.data.photos import read_photo
from synth.workspace import Workspace

COLUMNS, ROWS = 5, 4
WIDTH, HEIGHT, TEXT = 380, 300, 64


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("--workspace", type=Path)
    parser.add_argument("--run", default=DEFAULT_RUN)
    parser.add_argument("--photos", type=int, default=100)
    options = parser.parse_args()
    workspace = Workspace.open(options.workspace)
    said = read_results(StepFolder.named(workspace, options.run).path / "predictions-test.json")
    photos = some_of(workspace.catalog.photos("test"), options.photos)
    draw_sheets([(photo.path, f"{photo.id}: {said[photo.id]}") for photo in photos], options.out)


def draw_sheets(photos: Sequence[tuple[Path, str]], out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for number, start in enumerate(range(0, len(photos), COLUMNS * ROWS), 1):
        sheet = Image.new("RGB", (COLUMNS * WIDTH, ROWS * (HEIGHT + TEXT)), "white")
        for place, (file, caption) in enumerate(photos[start : start + COLUMNS * ROWS]):
            left, top = place % COLUMNS * WIDTH, place // COLUMNS * (HEIGHT + TEXT)
            sheet.paste(ImageOps.contain(Image.fromarray(read_photo(file)), (WIDTH - 8, HEIGHT)), (left, top))
            text = textwrap.fill(caption, 44)
            ImageDraw.Draw(sheet).text((left, top + HEIGHT + 2), text, "black", font_size=17)
        sheet.save(out / f"sheet-{number}.png")


if __name__ == "__main__":
    main()
