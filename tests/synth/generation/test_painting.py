"""Scenes of flat colours, in which every pixel of the result can be accounted for."""

import json

import numpy as np
import pytest
from PIL import Image

from synth.data.masks import encode_mask, mask_of
from synth.data.photos import read_photo
from synth.generation.generate import generate
from synth.intake.creation import init_workspace
from synth.quality.cutouts import Cutout
from synth.quality.lighting import brightened

SIZE = 240
COLOURS = {"cake": (230, 20, 20), "pizza": (20, 220, 20), "cat": (20, 20, 230), "person": (230, 220, 20)}


@pytest.fixture
def paint(tmp_path, pairs_of):
    """Paste pizzas into one host of ellipses, given as (class, box). Returns the pairs and the report."""

    def make(shapes, captions, recipe="clean", masks=True):
        scenes = [(shapes, captions)] + [([("pizza", (40 + n, 60, 130, 100))], ["A pizza."]) for n in range(3)]
        scenes += [([], ["A grey wall."])] * 2
        coco = tmp_path / "coco"
        for folder in ("images", "annotations", "splits"):
            (coco / folder).mkdir(parents=True)
        photos, boxes, texts = [], [], []
        ys, xs = np.mgrid[:SIZE, :SIZE] + 0.5
        for number, (objects, sentences) in enumerate(scenes, 1):
            owner, pixels = np.full((SIZE, SIZE), -1), np.full((SIZE, SIZE, 3), 128, np.uint8)
            for index, (name, (x, y, width, height)) in enumerate(objects):
                inside = (2 * (xs - x) / width - 1) ** 2 + (2 * (ys - y) / height - 1) ** 2 <= 1
                owner[inside], pixels[inside] = index, COLOURS[name]
            for index, (name, box) in enumerate(objects):
                record = {"image_id": number, "category_id": list(COLOURS).index(name), "bbox": box, "id": len(boxes)}
                boxes.append(record | {"segmentation": encode_mask(owner == index) if masks else []})
            Image.fromarray(pixels).save(coco / f"images/{number}.png")
            photos.append({"id": number, "file_name": f"{number}.png", "width": SIZE, "height": SIZE})
            texts += [{"id": 10 * number + n, "image_id": number, "caption": s} for n, s in enumerate(sentences)]
        categories = [{"id": number, "name": name} for number, name in enumerate(COLOURS)]
        instances = {"images": photos, "annotations": boxes, "categories": categories}
        (coco / "annotations/instances.json").write_text(json.dumps(instances))
        (coco / "annotations/captions.json").write_text(json.dumps({"images": photos, "annotations": texts}))
        for split, ids in {"train": "1\n2\n3\n4", "val": "5", "test": "6"}.items():
            (coco / f"splits/{split}.txt").write_text(ids)
        (tmp_path / "ws").mkdir()
        workspace = init_workspace(tmp_path / "ws", coco, coco / "splits", ["pizza"], preset="demo")
        # Sandwiches have no boxes here, and would be looked for with a detector.
        (workspace.root / "lexicon.toml").write_text('[pizza]\ncandidates = ["cake"]')
        workspace = type(workspace).open(workspace.root, {"generate": {"extra_noise": 0}})
        report = generate(workspace, k=3, recipe=recipe, workers=1)["pizza"]
        return [(pair, read_photo(workspace.root / pair.image)) for pair in pairs_of(workspace)], report

    return make


def showing(picture, name):
    return np.abs(picture.astype(int) - COLOURS[name]).max(axis=2) < 70


def overlap(one, other):
    return (one & other).sum() / (one | other).sum()


@pytest.mark.parametrize("masks", [True, False])
def test_clean_leaves_nothing_of_the_old_objects_and_pastes_as_many_as_the_caption_says(paint, masks):
    cakes = [("cake", (10, 20, 70, 130)), ("cake", (130, 100, 90, 80)), ("cake", (150, 20, 30, 30))]
    pairs, report = paint(
        cakes, ["Two cakes on a table.", "Two cakes near a wall.", "Five cakes on a table."], masks=masks
    )
    assert pairs and report["refusals"]["captions"] == {"count": 1}
    for pair, picture in pairs:
        assert not showing(picture, "cake").any()
        assert [box.category for box in pair.boxes] == ["pizza", "pizza"]
        assert [caption.text for caption in pair.captions] == ["Two pizzas on a table.", "Two pizzas near a wall."]
        assert all(1.3 / 1.25 < paste.placed.width / paste.placed.height < 1.3 * 1.25 for paste in pair.pastes)


@pytest.mark.parametrize("recipe", ["paper", "clean"])
def test_boxes_and_masks_are_right_after_the_paste(paint, recipe):
    shapes = [("cake", (30, 70, 150, 120)), ("cat", (150, 50, 70, 70))]
    pairs, _ = paint(shapes, ["A cat next to a cake."], recipe)
    assert len(pairs) == 3
    for pair, picture in pairs:
        assert sorted(box.category for box in pair.boxes) == ["cat", "pizza"]
        for box in pair.boxes:
            shown = showing(picture, box.category)
            assert overlap(mask_of(box, SIZE, SIZE), shown) > 0.9
            rows, columns = np.nonzero(shown)
            bounds = columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1
            assert box.rect == pytest.approx(bounds, abs=4)
        whole_cat = showing(picture, "cat").sum() > 0.93 * np.pi * 35**2
        assert whole_cat == (recipe == "clean")


def test_paper_resizes_a_rectangle_into_every_box_and_says_what_is_wrong(paint):
    shapes = [("cake", (10, 20, 60, 120)), ("cake", (130, 100, 90, 80)), ("person", (140, 105, 30, 60))]
    pairs, _ = paint(shapes, ["A man with a cake.", "A grey wall."], "paper")
    pair, _ = pairs[0]
    assert {paste.placed for paste in pair.pastes} == {(10, 20, 60, 120), (130, 100, 90, 80)}
    assert [caption.text for caption in pair.captions] == ["A man with a pizza."]
    assert "covers 100% of the person that a caption names" in {signal.reason for signal in pair.signals}
    assert "person" not in {box.category for box in pair.boxes}
    assert pair.noise > 0.7


def test_clean_stands_a_paste_on_the_old_base(paint):
    pairs, _ = paint([("cake", (80, 40, 70, 140))], ["A cake on a table."])
    assert [paste.placed.y + paste.placed.height for pair, _ in pairs for paste in pair.pastes] == [180] * 3
    _, picture = pairs[0]
    assert picture[182, 115].max() < 120 < picture[230, 115].min()  # its shadow, on a ground of 128


def test_clean_leaves_out_a_host_where_the_object_would_be_too_small_to_see(paint):
    pairs, report = paint([("person", (70, 30, 80, 200)), ("cake", (125, 62, 12, 10))], ["A man holding a cake."])
    assert not pairs and "small" in report["refusals"]["pastes"]


def test_clean_keeps_the_plainest_captions(paint):
    captions = ["A cake on a table.", "A cake on a table facing a wall."]
    pairs, _ = paint([("cake", (30, 70, 150, 120))], captions)
    assert [caption.source for caption in pairs[0][0].captions] == captions[:1]


def test_clean_refuses_a_host_whose_person_it_could_not_save(paint):
    shapes = [("cake", (30, 40, 180, 170)), ("person", (90, 50, 60, 120))]
    pairs, report = paint(shapes, ["A man in front of a cake."], masks=False)
    assert (pairs, report["refusals"]["hosts"]) == ([], {"buries-person": 1})
    assert "1 buries-person" in report["shortfall"]


def test_clean_spares_an_animal_that_a_caption_names_in_its_own_way(paint):
    pairs, _ = paint([("cake", (30, 70, 150, 120)), ("cat", (150, 50, 70, 70))], ["A pet next to a cake."])
    assert pairs
    assert all(showing(picture, "cat").sum() > 0.93 * np.pi * 35**2 for _, picture in pairs)


def test_clean_leaves_out_a_caption_about_people_who_are_not_to_be_seen(paint):
    pairs, _ = paint([("cake", (30, 70, 150, 120))], ["Tourists near a cake.", "A cake on a table."])
    assert {caption.text for pair, _ in pairs for caption in pair.captions} == {"A pizza on a table."}


def test_only_dark_donors_are_brightened():
    mask = np.full((8, 8), 255, np.uint8)
    dark, light = (brightened(Cutout(np.full((8, 8, 3), level, np.uint8), mask, True)) for level in (30, 120))
    assert 50 < dark.pixels.mean() <= 80 and light.pixels.mean() == 120
