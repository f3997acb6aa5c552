import json
import shutil

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from scipy.ndimage import binary_erosion

from synth.core.errors import UserError
from synth.generation.generate import generate
from synth.intake.creation import init_workspace
from synth.publishing.export import export_pairs

EDIT = 'A café\'s "pizza" <b>x</b> =1+1 🍕'

pytestmark = pytest.mark.slow


@pytest.fixture
def curated(workspace, pairs):
    """What is left after one pair is flagged, and another has a caption edited and a caption flagged."""
    workspace.pairs.flag([pairs[0].id], "bad-paste", "a private name")
    workspace.pairs.verdicts.edit_caption(pairs[1].id, pairs[1].captions[0].key, EDIT)
    workspace.pairs.verdicts.flag_caption(pairs[1].id, pairs[1].captions[1].key)
    captions = {pair.id: [caption.text for caption in pair.captions] for pair in pairs[1:]}
    captions[pairs[1].id][:2] = [EDIT]
    return captions


def files_of(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def provenance_of(folder):
    return [json.loads(line) for line in (folder / "provenance.jsonl").read_text().splitlines()]


def altered_workspace(drawn_data, folder, alter):
    """A workspace with pairs, on a copy of the drawn data whose annotation files went through `alter`."""
    data = shutil.copytree(drawn_data.coco, folder / "data")
    for path in (data / "annotations").iterdir():
        document = json.loads(path.read_text())
        alter(document)
        path.write_text(json.dumps(document))
    workspace = init_workspace(folder / "altered", data, data / "splits", drawn_data.novel, preset="demo")
    generate(workspace, k=3, recipe="paper", workers=1)
    return workspace


def test_pycocotools_reads_the_curated_captions(synth, curated, tmp_path):
    assert synth("export", tmp_path / "out", "--format", "coco").exit_code == 0
    coco = COCO(tmp_path / "out/annotations/captions.json")
    found = {image["pair_id"]: [row["caption"] for row in coco.imgToAnns[key]] for key, image in coco.imgs.items()}
    assert found == curated
    assert {path.stem for path in (tmp_path / "out/images").iterdir()} == set(curated)
    assert coco.loadRes([{"image_id": 1, "caption": "a pizza"}]).getImgIds() == [1]


@pytest.mark.parametrize("recipe", ["paper", "clean"])
def test_boxes_and_masks_lie_on_the_pasted_objects(workspace, tmp_path, recipe):
    generate(workspace, k=6, recipe=recipe, workers=1)
    export_pairs(workspace, tmp_path / "out")
    coco = COCO(tmp_path / "out/annotations/instances.json")
    assert len(coco.imgs) == 12
    for (key, image), record in zip(coco.imgs.items(), provenance_of(tmp_path / "out"), strict=True):
        pixels = np.asarray(Image.open(tmp_path / "out/images" / image["file_name"])).astype(int)
        assert pixels.shape == (image["height"], image["width"], 3)
        names = [coco.cats[box["category_id"]]["name"] for box in coco.imgToAnns[key]]
        assert names.count(record["novel"]) == len(record["pastes"])
        assert record["candidate"] not in names
        for name, box in zip(names, coco.imgToAnns[key], strict=True):
            ys, xs = np.nonzero(coco.annToMask(box))
            assert box["bbox"] == [xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1]
            assert box["area"] == len(xs)
            red, _, blue = pixels[binary_erosion(coco.annToMask(box))].T  # the edge is blended with the host
            if name == "zebra":  # black and white, on grass and sky that are neither
                assert (abs(red - blue) < 30).mean() > 0.85
            if name == "pizza":
                assert (red - blue > 60).mean() > 0.85


@pytest.mark.parametrize("by_builder", [False, True])
def test_datasets_reads_an_imagefolder(synth, workspace, pairs, curated, tmp_path, monkeypatch, by_builder):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    out = tmp_path / "my test données"
    assert synth("export", out, "--format", "imagefolder").exit_code == 0
    place = {"path": "imagefolder", "data_dir": str(out)} if by_builder else {"path": str(out)}
    loaded = datasets.load_dataset(**place, cache_dir=str(tmp_path / "cache"))
    assert list(loaded) == ["train"]
    assert {row["id"]: row["captions"] for row in loaded["train"]} == curated
    row, pair = loaded["train"][0], pairs[1]
    assert row["text"] == EDIT
    assert np.array_equal(row["image"], Image.open(workspace.root / pair.image))
    assert row["objects"]["category"] == [box.category for box in pair.boxes]
    assert row["objects"]["bbox"] == [list(box.rect) for box in pair.boxes]


def test_provenance_credits_sources_and_marks_edits(workspace, pairs, curated, tmp_path):
    export_pairs(workspace, tmp_path / "out")
    record, pair = provenance_of(tmp_path / "out")[0], pairs[1]
    host = workspace.catalog.photo(pair.host_id)
    assert (tmp_path / "out" / record["file_name"]).read_bytes() == (workspace.root / pair.image).read_bytes()
    assert (record["host"]["id"], record["host"]["license"]) == (host.id, host.license)
    assert [paste["donor"]["id"] for paste in record["pastes"]] == [paste.donor_id for paste in pair.pastes]
    assert record["captions"][0] == {"text": EDIT, "source": pair.captions[0].source, "edited": True}
    assert not record["captions"][1]["edited"]


def test_an_export_is_repeatable_and_holds_no_local_path_or_reviewer(workspace, curated, tmp_path):
    for name in "ab":
        export_pairs(workspace, tmp_path / name)
    files = files_of(tmp_path / "a")
    assert files == files_of(tmp_path / "b")
    assert {"README.md", "card/sheet.jpg"} <= set(files)
    for content in files.values():
        assert str(tmp_path.parent).encode() not in content and b"a private name" not in content


def test_exporting_again_follows_the_review_and_the_format(workspace, pairs, tmp_path):
    export_pairs(workspace, tmp_path / "out", "coco")
    workspace.pairs.flag([pairs[0].id], "other")
    for name in ("out", "fresh"):
        export_pairs(workspace, tmp_path / name, "imagefolder")
    assert files_of(tmp_path / "out") == files_of(tmp_path / "fresh")
    assert not (tmp_path / "out/images").exists()


def test_the_policy_and_the_set_choose_the_pairs(synth, workspace, pairs, tmp_path):
    only_accepted = ("export", tmp_path / "out", "--pairs", "paper-0", "--set", "curation.policy=accepted-only")
    generate(workspace, k=1, recipe="paper", seed=1, workers=1)
    assert "No pair of set 'paper-0' passes" in synth(*only_accepted).stderr
    assert not (tmp_path / "out").exists()
    workspace.pairs.accept([pairs[2].id])
    assert synth(*only_accepted).exit_code == 0
    assert [record["id"] for record in provenance_of(tmp_path / "out")] == [pairs[2].id]


def test_a_folder_in_use_is_refused(synth, pairs, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/thesis.txt").write_text("mine")
    result = synth("export", tmp_path / "out")
    assert result.exit_code == 1 and "holds thesis.txt" in result.stderr
    assert files_of(tmp_path / "out") == {"thesis.txt": b"mine"}


def test_a_missing_picture_leaves_the_old_export_and_the_remedy_works(synth, workspace, pairs, tmp_path):
    export_pairs(workspace, tmp_path / "out")
    before = files_of(tmp_path / "out")
    (workspace.root / pairs[-1].image).unlink()
    with pytest.raises(UserError, match="`synth generate --pairs paper-0 --repaint`"):
        export_pairs(workspace, tmp_path / "out")
    assert files_of(tmp_path / "out") == before
    synth("generate", "--pairs", "paper-0", "--repaint")
    export_pairs(workspace, tmp_path / "out")
    assert files_of(tmp_path / "out") == before


def test_classes_keep_the_users_names_and_numbers(drawn_data, tmp_path):
    def alter(document):
        for category in document.get("categories", []):
            category["name"] = category["name"].replace("pizza", "Pizza").replace("truck", "tennis racket")
            category["id"] = "z" if category["name"] == "zebra" else category["id"]
        for box in document["annotations"]:
            if "bbox" in box:
                box.update(category_id="z" if box["category_id"] == 24 else box["category_id"], segmentation=[])

    export_pairs(altered_workspace(drawn_data, tmp_path, alter), tmp_path / "out")
    coco = COCO(tmp_path / "out/annotations/instances.json")
    assert [coco.cats[key]["name"] for key in (8, 59, 62)] == ["tennis racket", "Pizza", "zebra"]
    assert [len(coco.getImgIds(catIds=[key])) for key in (59, 62)] == [3, 3]
    for box in coco.anns.values():
        assert box["segmentation"] == [] and box["area"] == box["bbox"][2] * box["bbox"][3]


def test_local_addresses_and_missing_licences_are_not_passed_off(drawn_data, tmp_path):
    def alter(document):
        del document["licenses"]
        for image in document["images"]:
            image["flickr_url"] = image["coco_url"] = f"/home/private/{image['file_name']}"

    export_pairs(altered_workspace(drawn_data, tmp_path, alter), tmp_path / "out")
    files = files_of(tmp_path / "out")
    assert not any(b"/home/private" in content for content in files.values())
    assert b"No licence is stated for" in files["README.md"]
    assert json.loads(files["annotations/instances.json"])["licenses"] == []


def test_an_export_cannot_become_part_of_the_data(drawn_data, tmp_path):
    data = shutil.copytree(drawn_data.coco, tmp_path / "data")
    shutil.copytree(data / "annotations", data, dirs_exist_ok=True)
    shutil.rmtree(data / "annotations")
    workspace = init_workspace(tmp_path / "flat", data, data / "splits", drawn_data.novel, preset="demo")
    with pytest.raises(UserError, match="would be read as part of the data"):
        export_pairs(workspace, data / "out")
