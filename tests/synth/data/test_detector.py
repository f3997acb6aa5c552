"""The real OWL-ViT on a few real photos."""

import json
import shutil

import pytest

from synth.core.errors import UserError
from synth.data.records import Rect
from synth.intake.adding.add_object import add_object
from synth.intake.adding.candidates import CandidateRanker
from synth.intake.creation import init_workspace
from synth.vision.detector import load_detector
from synth.vision.predicted import predict_missing_boxes
from synth.workspace import Workspace


@pytest.fixture(scope="module")
def example(shared):
    """For a class, the path and box of a photo in which it is alone and fills about a quarter."""
    document = json.loads((shared / "coco-sample/annotations/instances.json").read_text())
    images = {image["id"]: image for image in document["images"]}

    def choose(name):
        (category,) = (one["id"] for one in document["categories"] if one["name"] == name)
        boxes = [one for one in document["annotations"] if one["category_id"] == category]
        owners = [one["image_id"] for one in boxes]
        alone = [one for one in boxes if owners.count(one["image_id"]) == 1]
        box = min(alone, key=lambda one: abs(Rect(*one["bbox"]).area - 35_000))
        return shared / "coco-sample/images" / images[box["image_id"]]["file_name"], Rect(*box["bbox"])

    return choose


def matches(box, truth):
    overlap = box.rect.overlap(truth)
    return box.predicted and overlap / (box.rect.area + truth.area - overlap) > 0.5


@pytest.mark.slow
def test_a_bare_folder_and_captions_without_boxes(coco, example, tmp_path):
    for key, name in ((2, "dog"), (3, "pizza")):
        shutil.copy(example(name)[0], coco.root / f"images/{key}.jpg")
        coco.captions["images"][key - 1].update(width=None, height=None)
    coco.captions["annotations"][0]["caption"] = "Nothing much."
    coco.captions["annotations"][3]["caption"] = "A man."
    coco.save()
    coco.file("instances").unlink()
    workspace = coco.init(save=False)
    assert workspace.catalog.count("partial") == 0

    folder = tmp_path / "own"
    folder.mkdir()
    shutil.copy(example("teddy bear")[0], folder / "teddy.jpg")
    added = add_object(workspace, "Teddy Bear", folder, candidates=["dog"])
    assert added.boxes == 1
    ranker, detector = CandidateRanker(workspace.catalog, "teddy bear", []), workspace.settings.detector
    word_vectors = load_detector(detector, workspace.root).word_vectors
    (dog,) = ranker.for_pieces(word_vectors, {2: 0.5})
    assert (dog.name, dog.similarity > 0.2, ranker.for_pieces(word_vectors, {2: 0.2})) == ("dog", True, [])

    workspace = Workspace.open(workspace.root)
    assert predict_missing_boxes(workspace.catalog, workspace.settings.detector, ["pizza", "teddy bear"]) >= 2
    assert predict_missing_boxes(workspace.catalog, workspace.settings.detector, ["pizza", "teddy bear"]) == 0
    catalog = init_workspace(workspace.root).catalog
    for name, part in (("teddy bear", "partial"), ("dog", "paired"), ("pizza", "partial")):
        assert matches(catalog.boxes_of(name, part)[0], example(name)[1])
    assert catalog.labels("partial")[3] == {"pizza"}

    coco.instances["images"] = coco.captions["images"]
    assert [box.predicted for box in coco.init().catalog.boxes_of("dog", "paired")] == [False]


def test_a_folder_that_holds_no_detector(coco, tmp_path):
    workspace = Workspace.open(coco.init().root, {"detector": {"model": str(tmp_path)}})
    with pytest.raises(UserError, match=r"could not be loaded.*detector\.model"):
        load_detector(workspace.settings.detector, workspace.root)
