import json
from collections import Counter, defaultdict
from random import Random

import numpy as np
import pytest
from pycocotools.coco import COCO

from synth.core.errors import UserError
from synth.demo.composition import SETTINGS, compose
from synth.demo.figures import FIGURES
from synth.demo.scenes import draw_dataset
from synth.generation.generate import generate
from synth.words.tokens import plain_words


@pytest.fixture(scope="module")
def instances(drawn_data):
    return COCO(drawn_data.coco / "annotations/instances.json")


def files_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
def test_a_seed_gives_the_same_files_and_another_seed_other_pictures(tmp_path, drawn_data):
    first, second = (files_of(draw_dataset(tmp_path / name, 40, seed=1).coco) for name in "ab")
    assert first == second
    assert not set(first.values()) & set(files_of(drawn_data.coco / "images").values())


def test_too_few_photos_are_refused(tmp_path):
    with pytest.raises(UserError, match="40 or more"):
        draw_dataset(tmp_path, 39)


@pytest.mark.parametrize("split", ["train", "val", "test"])
def test_a_fifth_of_each_split_shows_a_novel_object(drawn_data, instances, split):
    ids = [int(line) for line in (drawn_data.splits / f"{split}.txt").read_text().split()]
    shown = [{instances.cats[box["category_id"]]["name"] for box in instances.imgToAnns[key]} for key in ids]
    for novel in drawn_data.novel:
        assert sum(novel in names for names in shown) / len(ids) == pytest.approx(0.1, abs=0.02)


def test_boxes_are_tight_around_masks_that_do_not_overlap(instances):
    for boxes in instances.imgToAnns.values():
        masks = [instances.annToMask(box) for box in boxes]
        assert sum(masks).max() == 1
        for box, mask in zip(boxes, masks, strict=True):
            ys, xs = np.nonzero(mask)
            assert box["bbox"] == [xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1]
            assert box["area"] == len(xs) > 1000


@pytest.mark.parametrize("subject", SETTINGS)
def test_masks_cover_what_was_drawn(subject, monkeypatch):
    scene = compose(subject, Random(3))
    with monkeypatch.context() as patch:
        patch.setattr(type(scene.picture), "paste", lambda *arguments: None)
        empty = compose(subject, Random(3))
    changed = (np.asarray(scene.picture) != np.asarray(empty.picture)).any(axis=2)
    covered = np.any([mask for _, mask in scene.masks], axis=0)
    assert (changed & covered).sum() / (changed | covered).sum() > 0.85  # the rest is the soft edge


def test_captions_name_what_is_shown_in_the_right_number(drawn_data, instances):
    captions = defaultdict(set)
    for caption in json.loads((drawn_data.coco / "annotations/captions.json").read_text())["annotations"]:
        captions[caption["image_id"]].add(caption["caption"])
    assert [len(texts) for texts in captions.values()] == [5] * 120
    for key, texts in captions.items():
        shown = Counter(instances.cats[box["category_id"]]["name"] for box in instances.imgToAnns[key])
        for words in map(plain_words, texts):
            named = {name: 1 for name in FIGURES if name in words}
            named |= {name: 2 for name, figure in FIGURES.items() if figure.plural in words}
            assert named and named.items() <= shown.items()
            assert ("two" in words) == (2 in named.values())


@pytest.mark.parametrize("recipe", ["paper", "clean"])
@pytest.mark.slow
def test_both_recipes_find_hosts_and_donors(workspace, recipe):
    reports = generate(workspace, k=10, recipe=recipe, workers=1)
    assert {novel: report["pairs"] for novel, report in reports.items()} == {"pizza": 10, "zebra": 10}
