"""`synth add` with given boxes and cut-outs, which needs no detector."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from synth.core.errors import UserError
from synth.data.masks import mask_of
from synth.data.photos import read_photo
from synth.intake.adding.add_object import add_object
from synth.intake.adding.candidates import Candidate
from synth.intake.creation import init_workspace
from synth.rewriting.rewriter import Rewriter
from synth.workspace import Workspace


def cut_outs(folder, numbers):
    folder.mkdir(exist_ok=True)
    for n in numbers:
        pixels = np.zeros((60, 80, 4), np.uint8)
        pixels[10:40, 0:50] = (200, n * 9, 0, 255)
        pixels[10:20, 0:10] = 0
        Image.fromarray(pixels).save(folder / f"{n}.png")
    return folder


def add(root, name, folder, **options):
    added = add_object(Workspace.open(root), name, folder, **{"candidates": ["dog"]} | options)
    return added, Workspace.open(root).catalog


def ids(catalog, part):
    return {photo.id for photo in catalog.photos(part) if isinstance(photo.id, str)}


def test_cut_outs_become_partial_and_kept_photos(coco, tmp_path, synth):
    root, folder = coco.init().root, cut_outs(tmp_path / "my dogs", range(10))
    shutil.copy(folder / "0.png", folder / "copy.PNG")
    for name in ("._0.png", ".DS_Store", "Thumbs.db", "broken.jpg"):
        (folder / name).write_text("x")
    result = synth(
        "add", "Shiba_Inu", "--photos", folder, "--candidates", "Dog", "--plural", "shiba inu", "--workspace", root
    )
    for told in ("10 boxes in 10 photos", "8 to train on, and 2 kept", "Could not read 1 photo", "copy.PNG", "1 host"):
        assert told in result.stdout
    assert "already name" not in result.stdout
    assert "synth generate" in result.stderr
    assert Image.open(root / "objects/shiba-inu.png").width > 1000

    shutil.rmtree(folder)
    workspace = Workspace.open(root.rename(tmp_path / "moved"))
    catalog, entry = workspace.catalog, workspace.lexicon.entry("shiba inu")
    assert (entry.plural, entry.candidates) == ("shiba inu", ("dog",))
    assert (catalog.novel(), catalog.added()) == (("pizza", "racket", "shiba inu"), ("shiba inu",))
    assert list(catalog.labels("kept").values()) == [{"shiba inu"}] * 2
    assert catalog.out_of_domain("val") == {5, 6}
    donors = catalog.boxes_of("shiba inu", "partial")
    assert [(box.rect, box.predicted) for box in donors] == [((5, 5, 50, 30), False)] * 8
    photo = catalog.photo(donors[0].photo_id)
    mask = mask_of(donors[0], photo.width, photo.height)
    assert mask.sum() == 50 * 30 - 100
    assert abs(read_photo(photo)[mask, 0].mean() - 200) < 3
    report = json.loads(synth("check", "--workspace", workspace.root, "--json").stdout)
    assert (report["splits"]["partial"], report["splits"]["kept"], report["problems"]) == (10, 2, [])


def test_adding_again_follows_the_folder_and_moves_no_photo_between_parts(coco, tmp_path):
    root, folder = coco.init().root, cut_outs(tmp_path / "own", range(5))
    first, catalog = add(root, "fox", folder)
    partial, kept = ids(catalog, "partial"), ids(catalog, "kept")
    first.kept[0].rename(folder / "renamed.png")
    _, catalog = add(root, "fox", folder, candidates=None)
    assert (ids(catalog, "partial"), ids(catalog, "kept")) == (partial, kept)

    first.partial[0].unlink()
    second, catalog = add(root, "fox", cut_outs(folder, range(5, 16)))
    (gone,) = partial - ids(catalog, "partial")
    assert (second.withdrawn, len(second.partial), len(second.kept)) == (1, 12, 3)
    assert kept < ids(catalog, "kept")
    assert (catalog.boxes(gone), catalog.photo(gone).path.is_file()) == ([], True)

    add(root, "fox", cut_outs(tmp_path / "more", [20]))
    add(root, "wolf", cut_outs(tmp_path / "wolves", [21]))
    catalog = init_workspace(root, novel=["pizza"]).catalog
    assert catalog.novel() == ("pizza", "fox", "wolf")
    assert len(catalog.boxes_of("fox", "partial")) == 13


def test_boxes_from_a_coco_file_follow_the_photo_when_it_is_turned_and_scaled(coco, tmp_path):
    root, folder = coco.init().root, tmp_path / "own"
    folder.mkdir()
    upright = np.zeros((2560, 1000, 3), np.uint8)
    upright[400:1200, 200:600] = 255
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(upright)).save(folder / "a.jpg", exif=exif)
    Image.new("RGB", (9, 9)).save(folder / "empty.jpg")
    polygon = [[200, 400, 600, 400, 600, 1200, 200, 1200]]
    document = {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 1000, "height": 2560}, {"id": 2, "file_name": "empty.jpg"}],
        "categories": [{"id": 0, "name": "Fox"}, {"id": 1, "name": "tree"}],
        "annotations": [
            {"image_id": 1, "category_id": 0, "bbox": [200, 400, 400, 800], "segmentation": polygon},
            {"image_id": 1, "category_id": 1, "bbox": [700, 0, 90, 90]},
        ],
    }
    (tmp_path / "boxes.json").write_text(json.dumps(document))
    with pytest.raises(UserError, match=r"no boxes of 'wolf'\. Its classes are fox, tree"):
        add(root, "wolf", folder, boxes=tmp_path / "boxes.json")

    added, catalog = add(root, "fox", folder, boxes=tmp_path / "boxes.json")
    (box,) = catalog.boxes_of("fox", "partial")
    assert (box.rect, added.without_it) == ((100, 200, 200, 400), [folder / "empty.jpg"])
    assert np.array_equal(read_photo(catalog.photo(box.photo_id))[..., 0] > 127, mask_of(box, 500, 1280))


def test_a_coco_file_in_the_folder_is_used(coco):
    root = coco.init().root
    own = shutil.copytree(coco.root, coco.folder / "own", ignore=shutil.ignore_patterns("captions.json"))
    added, _ = add(root, "cake", own)
    assert ([path.name for path in added.partial], len(added.without_it)) == (["1.jpg", "7.jpg"], 6)


def test_a_name_that_paired_captions_use_gets_a_note(coco, tmp_path, synth):
    root = coco.init().root
    result = synth(
        "add", "rug", "--photos", cut_outs(tmp_path / "own", [0]), "--candidates", "cake", "--workspace", root
    )
    assert "the captions of 1 paired photo already name 'rug'" in result.stdout
    assert Workspace.open(root).catalog.count("paired") == 2


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("???", {}, "cannot name an object"),
        ("fox", {"plural": ""}, "cannot name an object"),
        ("fox", {"candidates": ["doog"]}, "Did you mean 'dog'"),
        ("fox", {"candidates": ["pizza"]}, "has no hosts"),
        ("fox", {"candidates": ["fox"]}, "other classes"),
    ],
)
def test_a_mistake_changes_nothing(coco, tmp_path, name, options, message):
    root = coco.init().root
    before = sorted(root.rglob("*"))
    with pytest.raises(UserError, match=message):
        add(root, name, cut_outs(tmp_path / "own", [0]), **options)
    assert sorted(root.rglob("*")) == before


def test_a_folder_without_usable_photos(coco, tmp_path):
    root, folder = coco.init().root, cut_outs(tmp_path / "own", [])
    with pytest.raises(UserError, match="holds no photos"):
        add(root, "fox", folder)
    Image.new("RGBA", (9, 9)).save(folder / "blank.png")
    with pytest.raises(UserError, match=r"(?s)Found no fox.*wholly transparent"):
        add(root, "fox", folder)


@pytest.mark.parametrize("worse", [{"hosts": 5}, {"shape_fit": 0.1}, {"similarity": 0.2}])
def test_each_reason_counts_towards_a_candidate(worse):
    good = {"name": "dog", "hosts": 90, "shape_fit": 0.8, "similarity": 0.5}
    assert Candidate(**good | worse).score < 0.5 * Candidate(**good).score


def test_adding_photos_of_a_novel_class_changes_nothing_else_about_it(coco, tmp_path):
    workspace = coco.init()
    before = workspace.lexicon.entry("pizza")
    add(workspace.root, "pizza", cut_outs(tmp_path / "pizzas", range(3)), candidates=None)
    assert before.more_candidates and Workspace.open(workspace.root).lexicon.entry("pizza") == before


@pytest.mark.parametrize(
    ("name", "plural"), [("headphones", "headphones"), ("cactus", "cactuses"), ("lens", "lenses"), ("tacos", "tacos")]
)
def test_a_plural_name_stays_as_it_is(coco, tmp_path, name, plural):
    assert add(coco.init().root, name, cut_outs(tmp_path / "own", range(3)))[0].plural == plural


def test_one_of_a_plural_name_is_a_pair(coco, tmp_path):
    add(root := coco.init().root, "headphones", cut_outs(tmp_path / "own", range(3)))
    rewrite = Rewriter.for_workspace(Workspace.open(root), "clean").rewrite("A dog is on a rug.", "dog", "headphones")
    assert rewrite.caption == "A pair of headphones is on a rug."
