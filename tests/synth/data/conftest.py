import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

from synth.cli import main
from synth.intake.creation import init_workspace

# id: (split, caption, class id, box)
SCENES = {
    1: ("train", "A cake on a plate.", 1, [4, 4, 20, 10]),
    2: ("train", "A dog on a rug.", 4, [2, 6, 12, 12]),
    3: ("train", "A pizza with olives.", 2, [8, 2, 24, 20]),
    4: ("train", "A man swings a racket.", 3, [1, 1, 6, 18]),
    5: ("val", "Two pizzas.", 2, [0, 0, 30, 20]),
    6: ("val", "A shiba inu asleep.", 4, [5, 5, 10, 10]),
    7: ("test", "A slice of cake.", 1, [3, 3, 9, 9]),
    8: ("test", "A tennis racket.", 3, [6, 2, 5, 15]),
}


class SmallCoco:
    """Eight 40×30 photos. Change `instances`, `captions` or `lists`, then call `init`."""

    def __init__(self, folder: Path):
        self.folder, self.root, self.splits = folder, folder / "coco", folder / "splits"
        images = [{"id": n, "file_name": f"{n}.jpg", "width": 40, "height": 30, "license": 1} for n in SCENES]
        head = {"info": {}, "licenses": [{"id": 1, "name": "CC BY", "url": "by"}], "images": images}
        self.instances = json.loads(json.dumps(head)) | {
            "categories": [{"id": n, "name": c} for n, c in enumerate(["cake", "pizza", "tennis racket", "dog"], 1)],
            "annotations": [
                {"id": n, "image_id": n, "category_id": c, "bbox": list(b), "area": b[2] * b[3], "iscrowd": 0}
                for n, (_, _, c, b) in SCENES.items()
            ],
        }
        self.captions = head | {"annotations": [{"id": n, "image_id": n, "caption": s[1]} for n, s in SCENES.items()]}
        self.lists = {split: [n for n in SCENES if SCENES[n][0] == split] for split in ("train", "val", "test")}
        for path in (self.root / "images", self.root / "annotations", self.splits):
            path.mkdir(parents=True)
        for n in SCENES:
            Image.new("RGB", (40, 30), (n * 30, 90, 0)).save(self.root / "images" / f"{n}.jpg")
        self.save()

    def file(self, kind):
        return self.root / "annotations" / f"{kind}.json"

    def save(self):
        self.file("instances").write_text(json.dumps(self.instances))
        self.file("captions").write_text(json.dumps(self.captions))
        for split, ids in self.lists.items():
            (self.splits / f"{split}.txt").write_text("".join(f"{key}\n" for key in ids))

    def init(self, save=True, **options):
        if save:
            self.save()
        options = {"splits": self.splits, "novel": ["pizza", "racket"], "preset": "demo"} | options
        return init_workspace(self.folder / "workspace", self.root, **options)

    def contents(self, **options):
        """Everything that the catalog holds but ids and paths."""
        catalog = self.init(**options).catalog
        return [
            (
                part,
                (photo.width, photo.height),
                catalog.captions_of(photo.id),
                [(box.category, box.rect, box.crowd) for box in catalog.boxes(photo.id)],
                photo.id in catalog.out_of_domain(part),
            )
            for part in ("paired", "partial", "val", "test")
            for photo in catalog.photos(part)
        ]


@pytest.fixture
def coco(tmp_path):
    return SmallCoco(tmp_path / "café data")


@pytest.fixture
def synth():
    return lambda *words: CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)
