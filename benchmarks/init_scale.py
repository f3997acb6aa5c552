"""Time `synth init`, and the start of a later command, on generated annotations of full COCO's size.

    python benchmarks/init_scale.py [--photos 120000]

For 120,000 photos there are 860,000 boxes with polygons, and 600,000 captions. The photo files are empty: on data this
large, `synth init` looks for each photo and opens none.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from synth.data.survey import MOST_PHOTOS_OPENED_AT_INIT
from synth.words.lexicon import Lexicon

BOXES_PER_PHOTO = 860 / 120
CAPTIONS_PER_PHOTO = 5
POLYGON_POINTS = 26
LATER_COMMAND = """
from synth.workspace import Workspace
workspace = Workspace.open()
catalog = workspace.catalog
workspace.settings, catalog.labels("partial"), catalog.out_of_domain("test"), catalog.boxes_of("pizza", "partial")
"""


def write_data(folder: Path, photos: int) -> None:
    rng = random.Random(0)
    names = Lexicon.load().names()
    polygons = [json.dumps([[round(rng.uniform(0, 480), 2) for _ in range(2 * POLYGON_POINTS)]]) for _ in range(1000)]
    (folder / "annotations").mkdir(parents=True)
    (folder / "images").mkdir()
    images = []
    for key in range(photos):
        name = f"{key:012}.jpg"
        (folder / "images" / name).touch()
        images.append({"id": key, "file_name": name, "width": 640, "height": 480, "license": 1, "url": f"photo/{name}"})
    categories = [{"id": key, "name": name} for key, name in enumerate(names)]
    head = json.dumps({"images": images, "categories": categories, "licenses": [{"id": 1, "name": "CC BY"}]})[:-1]

    def box(key: int) -> str:
        category = key % len(names) if key < photos else rng.randrange(len(names))
        rect = [round(rng.uniform(1, 230), 2) for _ in range(4)]
        return (
            f'{{"segmentation": {rng.choice(polygons)}, "area": {rect[2] * rect[3] / 2}, "iscrowd": 0, '
            f'"image_id": {key % photos}, "bbox": {rect}, "category_id": {category}, "id": {key}}}'
        )

    def caption(key: int) -> str:
        text = f"A small {names[key % photos % len(names)]} stands next to the old wall, number {key}."
        return f'{{"image_id": {key % photos}, "id": {key}, "caption": "{text}"}}'

    for kind, entry, share in (("instances", box, BOXES_PER_PHOTO), ("captions", caption, CAPTIONS_PER_PHOTO)):
        with (folder / "annotations" / f"{kind}.json").open("w") as file:
            file.write(f'{head}, "annotations": [{entry(0)}')
            file.writelines(f", {entry(key)}" for key in range(1, round(share * photos)))
            file.write("]}")


def measure(label: str, arguments: list[str], folder: Path) -> None:
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{label} failed")
    gigabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    seconds, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    print(f"{label}: {seconds:.1f} s ({cpu:.1f} s of CPU), {gigabytes:.2f} GB")


@click.command(help=__doc__)
@click.option("--photos", type=click.IntRange(MOST_PHOTOS_OPENED_AT_INIT + 1), default=120_000)
def main(photos: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_data(folder / "coco", photos)
        size = sum(file.stat().st_size for file in (folder / "coco" / "annotations").iterdir())
        boxes, captions = round(BOXES_PER_PHOTO * photos), CAPTIONS_PER_PHOTO * photos
        print(f"{photos:,} photos, {boxes:,} boxes, {captions:,} captions; {size / 1e6:.0f} MB of JSON")
        measure("synth init", ["-m", "synth", "init", "--coco", "coco"], folder)
        measure("open the catalog and read labels and donors", ["-c", LATER_COMMAND], folder)
        rewrite = ["-m", "synth", "rewrite", "--candidate", "cake", "--novel", "pizza", "A boy cuts a cake."]
        measure("synth rewrite, learning from all captions", rewrite, folder)
        measure("synth rewrite again", rewrite, folder)


if __name__ == "__main__":
    main()
