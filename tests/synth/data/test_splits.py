"""The data's own split is used, and a drawn one outlasts the data's growth."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from synth.data.held_out import held_out_captions
from synth.data.splits import drawn_id_lists
from synth.intake.checking import check_workspace
from synth.intake.creation import init_workspace
from synth.workspace import Workspace
from tests.synth.data.conftest import SCENES
from tests.synth.data.test_other_formats import beside, voc, write, yolo

OWN = {n: scene[0] for n, scene in SCENES.items()}


def places(catalog):
    """By each photo's path: its id and its split."""
    return {
        photo.path.relative_to(catalog.sources.coco).as_posix(): (
            photo.id,
            part if part in ("val", "test") else "train",
        )
        for part in ("paired", "partial", "val", "test")
        for photo in catalog.photos(part)
    }


def splits_of(coco):
    return dict(places(coco.init(save=False, splits=None, novel=[]).catalog).values())


def describe(root, text):
    names = (root / "data.yaml").read_text().partition("\n")[2]
    write(root / "data.yaml", f"{text}\n{names}")


@pytest.mark.parametrize(
    ("settings", "lists", "line"),
    [
        ("train: a.txt\nval: b.txt\ntest: c.txt", "", "./images/{}.jpg"),
        (
            "path: ../datasets/food\ntrain: [lists/a.txt]\nval: lists/b.txt\ntest: lists/c.txt",
            "lists/",
            "../images/{}.jpg",
        ),
        ("path: lists\nTrain: a.txt\nValidation: b.txt\nTest: c.txt", "lists/", "data/images/{}.jpg"),
        ("train: /content/food/a.txt\nval: C:\\food\\B.TXT\ntest: ../c.txt", "", "C:\\food\\images\\{}.jpg\r"),
    ],
)
def test_yolo_lists(coco, settings, lists, line):
    coco.file("instances").unlink()
    yolo(coco.root)
    (coco.root / "labels/8.txt").unlink()  # a photo with no objects has no labels
    describe(coco.root, settings)
    for name, split in zip("abc", ("train", "val", "test"), strict=True):
        write(coco.root / f"{lists}{name}.txt", "".join(f"{line.format(n)}\n" for n in OWN if OWN[n] == split))
    assert splits_of(coco) == OWN
    write(coco.root / f"{lists}c.txt", "")
    assert any(
        "c.txt changed" in each.message for each in check_workspace(Workspace.open(coco.folder / "workspace")).problems
    )


@pytest.mark.parametrize(
    ("settings", "folders"),
    [
        ("train: ../a/images\nval: ../b/images\ntest: ../c/images", ("a/images", "b/images", "c/images")),
        (
            "path: set\ntrain: images/x\nval:\n - images/x2/\ntest: images/train",
            ("set/images/x", "set/images/x2", "set/images/train"),
        ),
        ("train: images\nval: images/b\ntest: images/c # the rest", ("images", "images/b", "images/c")),
    ],
)
def test_yolo_folders(coco, settings, folders):
    shutil.rmtree(coco.root / "annotations")
    yolo(coco.root)
    describe(coco.root, settings)
    for n, split in OWN.items():
        folder = folders[("train", "val", "test").index(split)]
        write(coco.root / folder / f"{n}.caption", SCENES[n][1])
        (coco.root / f"images/{n}.jpg").rename(coco.root / folder / f"{n}.jpg")
        text = (label := coco.root / f"labels/{n}.txt").read_text()
        label.unlink()
        write(coco.root / folder.replace("images", "labels") / label.name, text)
    assert splits_of(coco) == OWN


def test_a_yolo_part_that_repeats_training_or_is_missing_is_drawn(coco, capsys):
    coco.file("instances").unlink()
    yolo(coco.root)
    describe(coco.root, "train: images\nval: images\ntest: ../test/pictures")
    assert set(splits_of(coco).values()) == {"train", "val", "test"}
    assert "test photos in ../test/pictures, which is not there" in capsys.readouterr().err


@pytest.mark.parametrize("line", ["photo {}", '"photo {}"\r', "photo {}.jpg", "Photo {}  1"])
def test_voc_lists_in_any_case_with_spaces_in_ids(coco, line):
    shutil.rmtree(coco.root / "annotations")
    voc(coco.root)
    beside(".txt")(coco.root)
    for file in [*coco.root.glob("*/*.*")]:
        file.rename(file.with_stem(f"photo {file.stem}"))
    for name, split in {"Train": "train", "Validation": "val", "TEST": "test", "dog_test": "train"}.items():
        write(coco.root / f"ImageSets/Main/{name}.txt", "".join(f"{line.format(n)}\n" for n in OWN if OWN[n] == split))
    assert splits_of(coco) == {f"photo {n}": split for n, split in OWN.items()}


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.sets(st.integers(0, 60), min_size=1), min_size=2, max_size=4), st.integers(0, 9))
def test_no_photo_changes_its_split_as_others_come_and_go(rounds, seed):
    earlier = {}
    for photos in rounds:
        now = {key: split for split, keys in drawn_id_lists(photos, (), {}, earlier, seed).items() for key in keys}
        assert now.keys() == photos and all(earlier.get(key, split) == split for key, split in now.items())
        assert earlier or len(photos) < 3 or len({*now.values()}) == 3
        earlier |= now


def test_a_new_workspace_on_more_data_draws_the_same_tenths():
    small, large = (drawn_id_lists(range(count), (), {}, {}, 0) for count in (2000, 3000))
    assert all(set(small[split]) < set(large[split]) for split in small)
    assert 260 < len(large["val"]) < 340 and 260 < len(large["test"]) < 340


def add_photos(root, names):
    for name in names:
        write(root / f"{name}.txt", f"A dog, {name}.")
        Image.new("RGB", (8 + len(name) * 9, 8)).save(root / f"{name}.jpg")


def as_format_1(root):
    with closing(sqlite3.connect(root / "additions.sqlite")) as additions:
        additions.executescript("DROP TABLE assignments; PRAGMA user_version = 1")
    with closing(sqlite3.connect(root / "catalog.sqlite")) as catalog:
        catalog.executescript("UPDATE photos SET part = 'test' WHERE id IN (1, 2, 3); PRAGMA user_version = 1")


@pytest.mark.parametrize("history", ["", "old", "old, no catalog", "no catalog", "no additions"])
def test_each_photo_keeps_its_split_and_id(tmp_path, history):
    data, root = tmp_path / "data", tmp_path / "workspace"
    add_photos(data, [f"2023/{n}" for n in range(6)])
    init_workspace(root, data, novel=[], preset="demo")
    if "old" in history:
        as_format_1(root)
    before = places(Workspace.open(root).catalog)
    if "no " in history:
        (root / f"{history.rpartition(' ')[2]}.sqlite").unlink()
    add_photos(data, [f"later/{n}" for n in range(3, 40)])
    after = places(init_workspace(root).catalog)
    assert before.items() < after.items() and (after["2023/3.jpg"][0], after["later/3.jpg"][0]) == (3, "later/3.jpg")
    (data / "2023").rename(tmp_path / "away")
    init_workspace(root)
    (tmp_path / "away").rename(data / "back")
    (data / "later").rename(data / "moved")
    workspace = init_workspace(root)
    assert places(workspace.catalog) == {
        k.replace("2023", "back").replace("later", "moved"): v for k, v in after.items()
    }
    assert not check_workspace(workspace).problems


def test_another_seed_draws_anew(tmp_path):
    add_photos(tmp_path / "data", map(str, range(30)))
    first = places(init_workspace(root := tmp_path / "workspace", tmp_path / "data", novel=[]).catalog)
    write(root / "psnoc.toml", (root / "psnoc.toml").read_text().replace("[data]", "[data]\nseed = 5"))
    assert places(init_workspace(root).catalog) != first


def test_a_second_subset_that_reuses_numbers_changes_no_id(coco):
    before = places(coco.init(splits=None, novel=["dog"]).catalog)
    shutil.copytree(coco.root / "images", coco.root / "more")
    write(coco.root / "annotations/captions_more.json", json.dumps(coco.captions))
    catalog = coco.init(splits=None, novel=["dog"]).catalog
    assert before.items() < places(catalog).items() and places(catalog)["more/1.jpg"][0] == "more-1"
    assert {texts[0] for _, texts in held_out_captions(catalog)} == {"A dog on a rug."}


def test_an_old_catalog_opens_although_its_lists_were_not_read(coco):
    coco.file("instances").unlink()
    voc(coco.root)
    before = places((workspace := coco.init(save=False, splits=None, novel=[])).catalog)
    with closing(sqlite3.connect(workspace.root / "catalog.sqlite")) as catalog:
        catalog.execute("PRAGMA user_version = 1")
    write(coco.root / "ImageSets/Main/Test.txt", "1\n2\n3\n")
    assert places(Workspace.open(workspace.root).catalog) == before
    assert "older-split" in [problem.code for problem in check_workspace(Workspace.open(workspace.root)).problems]
