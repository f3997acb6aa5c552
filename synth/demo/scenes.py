"""Write drawn scenes as a COCO data set with a fixed split."""

import io
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from synth.core import events
from synth.core.atomic import write_bytes, write_json
from synth.core.errors import UserError
from synth.data.masks import bounds_of, encode_mask
from synth.demo.composition import compose
from synth.demo.figures import FIGURES

NOVEL = ("pizza", "zebra")
# Every split deals its subjects in this order, so that even a small one has a fifth of novel photos.
SUBJECTS = (
    *("pizza", "cake", "cow", "sandwich", "truck", "zebra", "giraffe", "cake", "car", "elephant"),
    *("pizza", "sandwich", "cow", "cake", "cup", "zebra", "elephant", "sandwich", "truck", "giraffe"),
)
HELD_BACK_SHARE = 0.15  # for each of val and test
FEWEST_PHOTOS = 40
# Labels to try licence handling on, dealt at random. They do not restrict the drawings.
LICENSES = (
    {"id": 1, "name": "Attribution License (example)", "url": "https://creativecommons.org/licenses/by/2.0/"},
    {
        "id": 2,
        "name": "Attribution-ShareAlike License (example)",
        "url": "https://creativecommons.org/licenses/by-sa/2.0/",
    },
    {
        "id": 3,
        "name": "Attribution-NoDerivs License (example)",
        "url": "https://creativecommons.org/licenses/by-nd/2.0/",
    },
)


@dataclass(frozen=True)
class DrawnData:
    coco: Path
    splits: Path
    novel: tuple[str, ...]


def draw_dataset(folder: Path | str, photos: int = 600, seed: int = 0) -> DrawnData:
    """Draw `photos` scenes into `folder`: `images/`, `annotations/` and `splits/`. One seed gives one data set."""
    if photos < FEWEST_PHOTOS:
        raise UserError(f"{photos} photos cannot show every novel object in every split. Draw {FEWEST_PHOTOS} or more.")
    folder = Path(folder)
    held_back = round(photos * HELD_BACK_SHARE)
    sizes = {"train": photos - 2 * held_back, "val": held_back, "test": held_back}
    plan = [(split, SUBJECTS[n % len(SUBJECTS)]) for split, size in sizes.items() for n in range(size)]

    images: list[dict[str, Any]] = []
    boxes: list[dict[str, Any]] = []
    captions: list[dict[str, Any]] = []
    for photo_id, (_, subject) in enumerate(events.track(plan, "Drawing photos"), start=1):
        rng = Random(f"{seed}/{photo_id}")
        scene = compose(subject, rng)
        name = f"{photo_id:06d}.jpg"
        encoded = io.BytesIO()
        scene.picture.save(encoded, "JPEG", quality=92, subsampling=0)
        write_bytes(folder / "images" / name, encoded.getvalue())
        width, height = scene.picture.size
        license_id = rng.choices(LICENSES, weights=(6, 3, 1))[0]["id"]
        images.append({"id": photo_id, "file_name": name, "width": width, "height": height, "license": license_id})
        boxes += [{"image_id": photo_id, **_instance(category, mask)} for category, mask in scene.masks]
        captions += [{"image_id": photo_id, "caption": caption} for caption in scene.captions]

    for split in sizes:
        lines = [f"{photo_id}\n" for photo_id, (its_split, _) in enumerate(plan, start=1) if its_split == split]
        write_bytes(folder / "splits" / f"{split}.txt", "".join(lines).encode())
    common = {"info": {"description": "Scenes drawn by psnoc"}, "licenses": LICENSES, "images": images}
    categories = [{"id": figure.coco_id, "name": name} for name, figure in FIGURES.items()]
    write_json(folder / "annotations/captions.json", {**common, "annotations": _numbered(captions)})
    write_json(
        folder / "annotations/instances.json", {**common, "categories": categories, "annotations": _numbered(boxes)}
    )
    return DrawnData(folder, folder / "splits", NOVEL)


def _instance(category: str, mask: NDArray[np.bool_]) -> dict[str, Any]:
    rle = encode_mask(mask)
    return {
        "category_id": FIGURES[category].coco_id,
        "bbox": list(bounds_of(rle)),
        "area": int(mask.sum()),
        "iscrowd": 0,
        "segmentation": rle,
    }


def _numbered(annotations: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{"id": number, **annotation} for number, annotation in enumerate(annotations, start=1)]
