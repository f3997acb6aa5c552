"""The index files of the two export formats."""

import json
from pathlib import Path
from typing import Any

from pycocotools import mask as coco_masks

from synth.data.records import Box
from synth.pairs.records import Pair
from synth.publishing.categories import categories_of
from synth.publishing.curated_set import CuratedSet
from synth.publishing.provenance import web_address, write_lines

FORMAT = 1


def picture_name(pair: Pair) -> str:
    return f"{pair.id}.jpg"


def write_coco(curated: CuratedSet, folder: Path) -> None:
    categories = categories_of(curated)
    licenses: dict[tuple[str, str], int] = {}
    images, boxes, captions = [], [], []
    for image_id, kept in enumerate(curated.pairs, start=1):
        pair, host = kept.pair, curated.sources[kept.pair.host_id]
        terms = [(photo.license or "", web_address(photo.license_url) or "") for photo in curated.sources_of(pair)]
        license_ids = {licenses.setdefault(term, len(licenses) + 1) for term in terms if any(term)}
        images.append(
            {
                "id": image_id,
                "file_name": picture_name(pair),
                "width": host.width,
                "height": host.height,
                "pair_id": pair.id,
                "source_licenses": sorted(license_ids),
            }
        )
        boxes += [
            {
                "image_id": image_id,
                "category_id": categories[box.category].id,
                "bbox": _bbox(box),
                "area": _area(box),
                "iscrowd": int(box.crowd),
                "segmentation": box.segmentation or [],
                "predicted": box.predicted,
            }
            for box in pair.boxes
        ]
        captions += [{"image_id": image_id, "caption": caption.text} for caption in kept.captions]

    common = {
        "info": {"description": f"Synthetic pairs made by psnoc, set {curated.info.name}", "psnoc_format": FORMAT},
        "licenses": [{"id": number, "name": name, "url": url} for (name, url), number in licenses.items()],
        "images": images,
    }
    classes = [category._asdict() for category in sorted(categories.values())]
    _write_annotations(folder / "annotations/instances.json", {**common, "categories": classes}, boxes)
    _write_annotations(folder / "annotations/captions.json", common, captions)


def write_imagefolder(curated: CuratedSet, folder: Path) -> None:
    """Arrow infers one type for each column, so no value is null, ids are strings, and measures are floats."""
    categories = categories_of(curated)
    rows = (
        {
            "file_name": picture_name(kept.pair),
            "id": kept.pair.id,
            "text": kept.captions[0].text,
            "captions": [caption.text for caption in kept.captions],
            "novel": kept.pair.novel,
            "candidate": kept.pair.candidate,
            "status": kept.status,
            "noise": float(kept.pair.noise),
            "host_id": str(kept.pair.host_id),
            "donor_ids": [str(paste.donor_id) for paste in kept.pair.pastes],
            "objects": {
                "category": [categories[box.category].name for box in kept.pair.boxes],
                "bbox": [_bbox(box) for box in kept.pair.boxes],
            },
        }
        for kept in curated.pairs
    )
    write_lines(folder / "train/metadata.jsonl", rows)


def _write_annotations(path: Path, header: dict[str, Any], annotations: list[dict[str, Any]]) -> None:
    numbered = [{"id": number, **annotation} for number, annotation in enumerate(annotations, start=1)]
    path.parent.mkdir(exist_ok=True)
    # ASCII, because pycocotools reads in the locale's encoding.
    path.write_text(json.dumps({**header, "annotations": numbered}), encoding="ascii")


def _bbox(box: Box) -> list[float]:
    return [float(value) for value in box.rect]


def _area(box: Box) -> float:
    return float(coco_masks.area(box.segmentation) if isinstance(box.segmentation, dict) else box.rect.area)
