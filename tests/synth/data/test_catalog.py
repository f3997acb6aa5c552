import json
import os
import pickle
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from synth.core.errors import UserError
from synth.intake.creation import init_workspace
from synth.words.lexicon import Lexicon
from synth.workspace import Workspace


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_labels_credit_and_boxes_by_class(coco):
    catalog = coco.init().catalog
    assert catalog.labels("partial") == {3: {"pizza"}, 4: {"racket"}}
    assert catalog.labels("paired") == {}
    assert [box.photo_id for box in catalog.boxes_of("cake", "paired")] == [1]
    assert (catalog.photo(1).license, catalog.photo(1).license_url) == ("CC BY", "by")


def test_partial_captions_are_not_stored_and_the_data_is_only_read(coco):
    before = files_of(coco.root)
    stored = b"".join(files_of(coco.init(save=False).root).values())
    assert b"on a plate" in stored
    assert b"olives" not in stored
    assert files_of(coco.root) == before


def test_a_label_makes_a_photo_partial(coco, capsys):
    del coco.instances["annotations"][3], coco.captions["annotations"][2]
    catalog = coco.init().catalog
    assert [photo.id for photo in catalog.photos("partial")] == [3]
    assert catalog.part_of(4) is None
    assert "1 training photo with a novel object in a caption but no box of one: 4" in capsys.readouterr().err


def test_dcc_leaves_racquet_among_the_paired(coco):
    coco.captions["annotations"][3]["caption"] = "A man swings a racquet."
    assert coco.init(protocol="default").catalog.part_of(4) == "partial"
    assert coco.init(protocol="dcc").catalog.part_of(4) == "paired"


def test_every_coco_class_can_be_novel(coco):
    lexicon = Lexicon.load()
    names = lexicon.names()
    coco.captions["annotations"][0]["caption"] = "Nothing much."
    coco.instances["categories"] += [{"id": 100 + n, "name": name} for n, name in enumerate(names)]
    for n, name in enumerate(names, 100):
        shutil.copy(coco.root / "images/1.jpg", coco.root / f"images/{n}.jpg")
        for document in (coco.captions, coco.instances):
            document["images"].append({"id": n, "file_name": f"{n}.jpg", "width": 40, "height": 30})
        coco.captions["annotations"].append({"image_id": n, "caption": f"Some {lexicon.entry(name).plural} here."})
        coco.instances["annotations"].append({"image_id": n, "category_id": n, "bbox": [9, 9, 5, 5]})
        coco.lists["train"].append(n)
    labels = coco.init(novel=names).catalog.labels("partial")
    assert len(names) >= 80
    assert [labels[n] for n in range(100, 100 + len(names))] == [{name} for name in names]


def test_a_misspelt_object_gets_a_suggestion(coco):
    with pytest.raises(UserError, match=r"'piza'\. Did you mean 'pizza'"):
        coco.init(novel=["piza"])


def test_the_seeded_split_ignores_the_order_of_the_file(coco):
    first = coco.contents(splits=None)
    coco.captions["images"].reverse()
    coco.captions["annotations"].reverse()
    assert coco.contents(splits=None) == first
    assert [entry[0] for entry in first][-2:] == ["val", "test"]


def test_init_again_keeps_settings_comments_and_files(coco, synth):
    root = coco.init().root
    with (root / "psnoc.toml").open("a") as file:
        file.write("\n[generate]\nk = 7  # enough\n")
    (root / "pairs.sqlite").write_text("verdicts")
    assert synth("init", "--workspace", root, "--novel", "Pizza").exit_code == 0
    again = Workspace.open(root)
    assert "k = 7  # enough" in (root / "psnoc.toml").read_text()
    assert (root / "pairs.sqlite").read_text() == "verdicts"
    assert (again.preset, again.catalog.novel(), again.catalog.count("paired")) == ("demo", ("pizza",), 3)


def test_a_failed_init_leaves_the_workspace_as_it_was(coco):
    root = coco.init().root
    before = files_of(root)
    with pytest.raises(UserError, match="is not a folder"):
        init_workspace(root, coco.folder / "nowhere")
    assert files_of(root) == before


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("workspace/psnoc.toml", '"racket"', '"dog"', "data.novel changed"),
        ("workspace/psnoc.toml", '"default"', '"dcc"', "data.protocol changed"),
        ("coco/annotations/captions.json", "rug", "mat", "captions.json changed"),
        ("splits/train.txt", "4\n", "", "train.txt changed"),
    ],
)
def test_a_stale_catalog_says_to_run_init(coco, file, old, new, cause):
    root = coco.init().root
    path = coco.folder / file
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, (1, 1))
    with pytest.raises(UserError, match=rf"{cause}\. Run `synth init` again"):
        Workspace.open(root).catalog.count("paired")
    assert init_workspace(root).catalog.count("paired") >= 1


def test_the_workspace_and_the_data_can_move(coco, tmp_path):
    moved = coco.init().root.rename(tmp_path / "moved")
    os.utime(coco.file("captions"), (1, 1))
    assert Workspace.open(moved).catalog.photo(1).path.is_file()
    elsewhere = coco.root.rename(moved / "data")
    with pytest.raises(UserError, match="If it has moved"):
        Workspace.open(moved).catalog.count("paired")
    init_workspace(moved, elsewhere)
    assert Workspace.open(moved.rename(tmp_path / "again")).catalog.photo(1).path.is_file()


@pytest.mark.parametrize("name", ["catalog.sqlite", "additions.sqlite"])
def test_a_newer_or_damaged_file_is_refused(coco, name):
    root = coco.init().root
    sqlite3.connect(root / name).execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(UserError, match=f"{name} has format 99"):
        Workspace.open(root).catalog.count("paired")
    (root / name).write_text("damaged" * 100)
    with pytest.raises(UserError, match=f"{name} is damaged"):
        Workspace.open(root).catalog.count("paired")


def test_threads_and_copies_share_a_catalog(coco):
    catalog = coco.init().catalog
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(catalog.captions_of, [1] * 40)) == [["A cake on a plate."]] * 40
    assert pickle.loads(pickle.dumps(catalog)).photos("val") == catalog.photos("val")


@pytest.mark.slow
def test_the_sample_has_its_stated_split(shared, tmp_path):
    sample = shared / "coco-sample"
    catalog = init_workspace(tmp_path, sample, sample / "splits", protocol="dcc").catalog
    assert [catalog.count(part) for part in ("paired", "val", "test")] == [2498 - 302, 328, 775]
    assert catalog.count("partial") + len(catalog.unlabelled_photos()) == 302
    assert (len(catalog.out_of_domain("val")), len(catalog.out_of_domain("test"))) == (84, 165)


@pytest.mark.slow
def test_dcc_gives_the_official_out_of_domain_ids(shared, synth):
    folder = shared / "heldout-coco"
    options = "--captions", folder / "captions_val2014.json.gz", "--splits", folder, "--protocol", "dcc"
    lists = json.loads(synth("split", *options, "--json").stdout)
    official = {part: set(map(int, (folder / f"novel_{part}.txt").read_text().split())) for part in ("val", "test")}
    assert sum(len(ids ^ set(lists[f"{part}_out_of_domain"])) for part, ids in official.items()) <= 6


def test_split_needs_no_workspace_or_photo(coco, synth):
    shutil.rmtree(coco.root / "images")
    result = synth("split", "--captions", coco.file("captions"), "--splits", coco.splits, "--json")
    expected = {"paired": [1, 2], "partial": [3, 4], "val_out_of_domain": [5], "test_out_of_domain": [8]}
    assert json.loads(result.stdout) == expected
    assert (
        "holds boxes, not captions"
        in synth("split", "--captions", coco.file("instances"), "--splits", coco.splits).stderr
    )
