"""`synth add --library` in an empty folder. Stand-ins write the captions, and describe a patch by its colour."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from synth import UserError, Workspace, add_object, check_workspace, init_workspace
from synth.data.photos import read_photo
from synth.intake.adding import captioning, library_folders
from synth.intake.adding.changing import forget_object
from synth.vision.patches import PatchEmbedder
from synth.workspace import make_if_absent

RED, BLUE = (230, 0, 0), (0, 0, 230)


@pytest.fixture(autouse=True)
def captioned(monkeypatch):
    """The ids of the photos that were captioned, in order."""

    def by_colour(_, photo):
        colours = np.asarray(Image.fromarray(read_photo(photo)).resize((8, 8), Image.Resampling.NEAREST)) / 255 - 0.5
        return np.dstack([colours / np.linalg.norm(colours, axis=2, keepdims=True), np.ones((8, 8))])

    def caption(root, overrides, photos):
        for photo in photos:
            asked.append(photo.id)
            yield "A  dog on a rug."

    asked = []
    monkeypatch.setattr(PatchEmbedder, "_compute", by_colour)
    monkeypatch.setattr(captioning, "installed_captioner", lambda: caption)
    return asked


def photos(folder, numbers, colour=BLUE):
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        Image.new("RGB", (40 + number, 30), colour).save(folder / f"{number}.png")
    return folder


def cut_outs(folder, numbers, colour=RED):
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        image = Image.new("RGBA", (80 + number, 80))
        image.paste((*colour, 255), (10, 10, 70, 70))
        image.save(folder / f"{number}.png")
    return folder


@pytest.fixture
def add(tmp_path):
    def run(name="fox", folder=None, **options):
        folder = folder or cut_outs(tmp_path / "foxes", range(5))
        added = add_object(tmp_path / "workspace", name, folder, **{"candidates": ["dog"]} | options)
        return added, Workspace.open(tmp_path / "workspace").catalog

    return run


def ids(catalog, part):
    return {photo.id for photo in catalog.photos(part)}


def test_a_partly_captioned_library_becomes_the_paired_and_validation_photos(tmp_path, synth, monkeypatch, captioned):
    library = photos(tmp_path / "shop", range(10))
    (library / "3.txt").write_text("A dog asleep.\nA dog, sleeping.")
    (library / "broken.jpg").write_text("x")
    monkeypatch.chdir(cut_outs(tmp_path / "empty", []))
    result = synth(
        "add", "fox", "--photos", cut_outs(tmp_path / "f", range(5)), "--library", library, "--candidates", "dogs"
    )
    assert "8 photos to train on, and 2 kept back. psnoc wrote the captions of 9." in result.stdout
    assert "broken.jpg" in result.stderr and "Next: synth generate" in result.stderr

    shutil.rmtree(library)
    workspace = Workspace.open()
    catalog = workspace.catalog
    captions = catalog.captions("paired") | catalog.captions("val")
    assert catalog.generated_captions() == set(captioned) and len(captioned) == 9
    assert [captions.pop(key) for key in captioned] == [["A dog on a rug."]] * 9
    assert list(captions.values()) == [["A dog asleep.", "A dog, sleeping."]]
    assert all(read_photo(photo)[0, 0, 2] > 200 for photo in catalog.photos("paired"))
    report = check_workspace(workspace)
    assert (report.problems, report.splits["paired"], report.splits["val"], report.splits["kept"]) == ([], 8, 2, 1)


def test_the_library_follows_its_folder_and_nothing_is_captioned_twice(add, tmp_path, captioned):
    _, catalog = add(library=(library := photos(tmp_path / "shop", range(10))))
    paired, val = ids(catalog, "paired"), ids(catalog, "val")
    (library / "0.png").rename(library / "renamed.png")
    (library / "1.png").rename(tmp_path / "1.png")
    photos(library, range(10, 21))
    (library / "captions.csv").write_text("file,caption\n2.png,A dog of mine.\n")
    _, catalog = add()
    (gone,) = (paired | val) - catalog.library()
    assert (catalog.count("paired"), catalog.count("val"), len(captioned)) == (16, 4, 21)
    assert paired - {gone} <= ids(catalog, "paired") and val - {gone} <= ids(catalog, "val")
    assert catalog.photo(gone).path.is_file() and len(catalog.generated_captions()) == 19

    library.rename(tmp_path / "unmounted")
    assert len(add()[1].library()) == 20
    assert add(library="none")[1].library() == set()
    assert (len(add(library=tmp_path / "unmounted")[1].library()), len(captioned)) == (20, 21)


def test_captioning_goes_on_where_it_was_stopped(add, tmp_path, monkeypatch, captioned):
    def stopping(root, overrides, photos):
        yield from ["A dog."] * 3
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(captioning, "installed_captioner", lambda: stopping)
        add(library=photos(tmp_path / "shop", range(5)))
    assert (len(add()[1].library()), len(captioned)) == (5, 2)


def test_a_huge_library_is_sampled_and_captioned_photos_come_first(add, tmp_path, monkeypatch, captioned, capsys):
    monkeypatch.setattr(library_folders, "MOST_WITHOUT_CAPTIONS", 3)
    (photos(tmp_path / "shop", range(12)) / "7.txt").write_text("A dog.")
    first = add(library=tmp_path / "shop")[1].library()
    assert (len(first), len(captioned)) == (4, 3) and "Using 4 of the library's 12" in capsys.readouterr().err
    assert add(library=photos(tmp_path / "shop", range(12, 30)))[1].library() == first


def test_no_library_photo_shows_an_added_object(add, tmp_path):
    library = photos(tmp_path / "shop", range(5))
    own = cut_outs(library / "foxes", range(5))
    shutil.copy(own / "0.png", library / "copy.png")
    photos(library, [20], RED)
    (library / "0.txt").write_text("Two foxes, far away.")
    added, catalog = add(folder=own, library=library)
    assert added.library.left_out == {library / name: "fox" for name in ("copy.png", "20.png", "0.png")}
    assert len(catalog.library()) == 4

    forget_object(catalog, Workspace.open(catalog.root).pairs, "fox")
    assert ["Two foxes, far away."] in (catalog.captions("paired") | catalog.captions("val")).values()


def test_photos_are_labelled_by_their_folder_and_wait_for_a_library(tmp_path, synth):
    make_if_absent(root := tmp_path / "taught")
    result = synth("add", "garlic", "--photos", photos(tmp_path / "own", range(5)), "--workspace", root)
    assert "plural 'garlic'" in result.stdout and "Next: synth add garlic --library DIR" in result.stderr
    catalog = Workspace.open(root).catalog
    assert [*catalog.constraints("partial").values(), *catalog.labels("kept").values()] == [("garlic",)] * 4 + [
        {"garlic"}
    ]
    result = synth("generate", "--workspace", root)
    assert result.exit_code == 1 and "--library" in result.stderr


def test_a_library_and_annotated_data_add_up_in_either_order(add, coco, tmp_path):
    root = add(library=photos(tmp_path / "shop", range(5)))[1].root
    first = init_workspace(root, coco.root, coco.splits).catalog
    add_object(
        later := coco.init(novel=[]).root, "fox", tmp_path / "foxes", library=tmp_path / "shop", candidates=["dog"]
    )
    assert first.captions("paired") == Workspace.open(later).catalog.captions("paired")
    assert (first.count("paired"), first.count("val"), first.novel()) == (8, 3, ("fox",))


def test_a_dropped_crop_is_no_donor_and_its_photo_stays(add, tmp_path):
    own = photos(tmp_path / "own", [0], RED)
    boxes = [{"image_id": 1, "category_id": 1, "bbox": [left, 2, 15, 20]} for left in (1, 20)]
    document = {"images": [{"id": 1, "file_name": "0.png"}], "categories": [{"id": 1, "name": "fox"}]}
    (own / "annotations.json").write_text(json.dumps(document | {"annotations": boxes}))

    def donors(**options):
        catalog = add(folder=own, **options)[1]
        assert list(catalog.labels("partial").values()) == [{"fox"}]
        return [box.rect.x for box in catalog.boxes_of("fox", "partial")]

    assert [donors(drop=["0.png:2"]), donors(), donors(drop=["0.png"]), donors(restore=["0.png:2"])] == [
        [1],
        [1],
        [],
        [20],
    ]
    with pytest.raises(UserError, match=r"no crop '0\.png:3'"):
        donors(drop=["0.png:3"])


@pytest.mark.parametrize(("library", "message"), [("absent", "not a folder"), ("foxes", "no photos but those of")])
def test_a_wrong_library_makes_no_workspace(add, tmp_path, library, message):
    with pytest.raises(UserError, match=message):
        add(library=tmp_path / library)
    assert not (tmp_path / "workspace").exists()


def test_with_no_good_pair_training_is_next(add, tmp_path, synth):
    root = add(library=photos(tmp_path / "shop", range(5)), drop=[f"{number}.png" for number in range(5)])[1].root
    result = synth("generate", "--workspace", root)
    assert result.exit_code == 0 and "No good pair" in result.stderr and "Next: captioner train all" in result.stderr
