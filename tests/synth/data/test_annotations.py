"""Annotation files as users' tools write them."""

import gzip
import json
import shutil
import unicodedata

import pytest

from synth.core import text_files
from synth.core.errors import UserError
from synth.data.coco import photo_id, read_captions_file
from synth.data.photos import read_photo
from synth.data.records import Rect


def without_optional_keys(coco):
    for document in (coco.instances, coco.captions):
        del document["info"], document["licenses"]
    for annotation in coco.instances["annotations"]:
        del annotation["area"], annotation["iscrowd"]


def with_nulls_and_extras(coco):
    for document in (coco.instances, coco.captions):
        document.update(info=None, licenses=None, tool={"name": "x"})
        for image in document["images"]:
            image.update(license=None, flickr_url=None, width=None, height=None, extra=[1])
    coco.captions["categories"] = None
    for annotation in coco.instances["annotations"]:
        annotation.update(area=None, iscrowd=None, segmentation=None, caption=None, attributes={"a": 1})


def renumbered(new_id):
    def change(coco):
        for document in (coco.instances, coco.captions):
            for image in document["images"]:
                image["id"] = new_id(image["id"])
            for annotation in document["annotations"]:
                annotation["image_id"] = new_id(annotation["image_id"])
        coco.lists = {split: [new_id(key) for key in ids] for split, ids in coco.lists.items()}

    return change


def with_other_number_types(coco):
    for image in coco.instances["images"]:
        image.update(width=40.0, height="30")
    for one in coco.instances["annotations"]:
        one.update(bbox=[f"{n}.0" for n in one["bbox"]], category_id=str(one["category_id"]), iscrowd="0")


def with_other_class_spellings(coco):
    for category, name in zip(coco.instances["categories"], ["CAKE", " Pizza ", "tennis_racket", "Dog"], strict=True):
        category["name"] = name


def with_instances_numbered_apart(coco):
    for image, annotation in zip(coco.instances["images"], coco.instances["annotations"], strict=True):
        image["id"] = annotation["image_id"] = 8 - image["id"]


def with_masks_in_place_of_boxes(coco):
    for one in coco.instances["annotations"]:
        x, y, width, height = one.pop("bbox")
        one["segmentation"] = [[x, y, x + width, y, x, y + height]]


CHANGES = {
    "no optional keys": without_optional_keys,
    "nulls and extras": with_nulls_and_extras,
    "ids from 0": renumbered(lambda n: n - 1),
    "digit ids": renumbered(lambda n: f"{n:06}"),
    "word ids": renumbered(lambda n: f"photo {n}"),
    "float ids": renumbered(float),
    "40-bit ids": renumbered(lambda n: 2**40 + n),
    "70-bit ids": renumbered(lambda n: 2**70 + n),
    "other number types": with_other_number_types,
    "class spellings": with_other_class_spellings,
    "instances numbered apart": with_instances_numbered_apart,
    "masks only": with_masks_in_place_of_boxes,
    "captions list no photos": lambda coco: coco.captions.pop("images"),
}


def test_the_clean_file(coco):
    assert coco.contents() == [
        ("paired", (40, 30), ["A cake on a plate."], [("cake", (4, 4, 20, 10), False)], False),
        ("paired", (40, 30), ["A dog on a rug."], [("dog", (2, 6, 12, 12), False)], False),
        ("partial", (40, 30), [], [("pizza", (8, 2, 24, 20), False)], False),
        ("partial", (40, 30), [], [("racket", (1, 1, 6, 18), False)], False),
        ("val", (40, 30), ["Two pizzas."], [("pizza", (0, 0, 30, 20), False)], True),
        ("val", (40, 30), ["A shiba inu asleep."], [("dog", (5, 5, 10, 10), False)], False),
        ("test", (40, 30), ["A slice of cake."], [("cake", (3, 3, 9, 9), False)], False),
        ("test", (40, 30), ["A tennis racket."], [("racket", (6, 2, 5, 15), False)], True),
    ]


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_other_spellings_give_the_same_catalog(coco, change):
    clean = coco.contents()
    change(coco)
    assert coco.contents() == clean


@pytest.mark.parametrize(("encoding", "zipped"), [("utf-8-sig", False), ("utf-16", False), ("utf-8", True)])
def test_files_as_windows_and_gzip_save_them(coco, encoding, zipped):
    clean = coco.contents()
    for path in [coco.file("instances"), coco.file("captions"), *coco.splits.iterdir()]:
        data = ("\r\n" + path.read_text().replace("\n", " \r\n\r\n").replace("}, ", "},\r\n")).encode(encoding)
        path.unlink()
        path.with_name(path.name + ".gz" * zipped).write_bytes(gzip.compress(data) if zipped else data)
    assert coco.contents(save=False) == clean


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("a/b/{}.jpg", "images/a/b/{}.jpg"),
        ("a\\b\\{}.jpg", "images/a/b/{}.jpg"),
        ("images/{}.jpg", "images/{}.jpg"),
        ("./{}.jpg", "{}.jpg"),
        ("C:\\Users\\me\\{}.jpg", "images/{}.jpg"),
        ("upload/3/{}.jpg", "images/{}.jpg"),
        ("{}.jpg", "images/{}.JPG"),
        ("{}.jpg", "images/train/{}.jpg"),
        ("JPEGImages/{}.jpg", "JPEGImages/{}.jpg"),
        ("été {}.jpg", unicodedata.normalize("NFD", "images/été {}.jpg")),
    ],
)
def test_photos_are_found(coco, written, stored):
    for image in coco.instances["images"] + coco.captions["images"]:
        image["file_name"] = written.format(image["id"])
    for n in range(1, 9):
        (coco.root / stored.format(n)).parent.mkdir(parents=True, exist_ok=True)
        (coco.root / "images" / f"{n}.jpg").rename(coco.root / stored.format(n))
    for clutter in (".DS_Store", "._1.jpg", "Thumbs.db", "../annotations/._instances.json"):
        (coco.root / "images" / clutter).write_bytes(b"\0\5")
    assert coco.init().catalog.photo(3).path == coco.root / stored.format(3)


LAYOUTS = {
    "2014": ("annotations/{kind}_{subset}2014.json", "{subset}2014", False),
    "2017": ("annotations/{kind}_{subset}2017.json", "images/{subset}2017", False),
    "CVAT": ("annotations/{kind}_{subset}.json", "images/{subset}", True),
    "Roboflow": ("{subset}/_{kind}.coco.json", "{subset}", True),
}


@pytest.mark.parametrize(("file", "photos", "restarts"), LAYOUTS.values(), ids=LAYOUTS)
def test_folder_layouts(coco, file, photos, restarts):
    clean = sorted(entry[1:] for entry in coco.contents(splits=coco.splits, novel=["bus"]))
    old = coco.root.rename(coco.folder / "old")
    for subset, ids in {"train": [1, 2, 3, 4], "val": [5, 6, 7, 8]}.items():
        new = {key: place if restarts else key for place, key in enumerate(ids)}
        (coco.root / photos.format(subset=subset)).mkdir(parents=True)
        for key in ids:
            shutil.copy(old / "images" / f"{key}.jpg", coco.root / photos.format(subset=subset) / f"{new[key]}.jpg")
        for kind, document in {"instances": coco.instances, "captions": coco.captions}.items():
            images = [
                one | {"id": new[one["id"]], "file_name": f"{new[one['id']]}.jpg"}
                for one in document["images"]
                if one["id"] in new
            ]
            annotations = [
                one | {"image_id": new[one["image_id"]]} for one in document["annotations"] if one["image_id"] in new
            ]
            path = coco.root / file.format(kind=kind, subset=subset)
            path.parent.mkdir(exist_ok=True)
            path.write_text(json.dumps(document | {"images": images, "annotations": annotations}))
    (coco.folder / "workspace" / "psnoc.toml").unlink()
    assert sorted(entry[1:] for entry in coco.contents(save=False, splits=None, novel=["bus"])) == clean
    catalog = coco.init(save=False, splits=None, novel=["bus"]).catalog
    assert abs(int(read_photo(catalog.photo("val-0" if restarts else 5))[0, 0, 0]) - 150) < 4


def test_of_two_releases_the_one_with_photos_is_read(coco):
    clean = coco.contents()
    (coco.root / "images").rename(coco.root / "train2017")
    for kind in ("instances", "captions"):
        coco.file(kind).rename(coco.file(f"{kind}_train2017"))
        coco.file(f"{kind}_train2014").write_text("{")
    coco.file("person_keypoints_train2017").write_text("{")
    assert coco.contents(save=False) == clean


def test_boxes_are_clipped_and_empty_ones_counted(coco, capsys):
    extra = [[-5, 20, 15, 50], [3, 3, 0, 5], [50, 3, 4, 4], [9, 9, -4, 4], [1, 2, "x", 4]]
    coco.instances["annotations"] += [{"image_id": 1, "category_id": 1, "bbox": box} for box in extra]
    assert [box.rect for box in coco.init().catalog.boxes(1)] == [Rect(4, 4, 20, 10), Rect(0, 20, 10, 10)]
    notes = capsys.readouterr().err
    assert "left out 3 boxes with no area" in notes
    assert "left out 1 box whose 'bbox' is not four numbers" in notes


@pytest.mark.parametrize(
    ("convert", "cause"),
    [
        (lambda x, y, w, h: [x / 40, y / 30, w / 40, h / 30], "normalised"),
        (lambda x, y, w, h: [x, y, x + w, y + h], "corner pairs"),
    ],
)
def test_other_box_conventions_are_named(coco, convert, cause):
    for one in coco.instances["annotations"]:
        one["bbox"] = convert(*one["bbox"])
    with pytest.raises(UserError, match=rf"instances\.json: the boxes are {cause}"):
        coco.init()


def test_corner_pairs_are_known_without_areas(coco):
    for one in coco.instances["annotations"]:
        one.update(bbox=[20, 10, 35, 28], area=None)
    with pytest.raises(UserError, match="corner pairs"):
        coco.init()


def test_all_errors_are_told_at_once_with_their_ids(coco, capsys):
    coco.instances["images"].append({"id": 7, "file_name": "1.jpg", "width": 40, "height": 30})
    coco.instances["annotations"].append({"image_id": 404, "category_id": 1, "bbox": [1, 1, 2, 2]})
    coco.captions["images"][1]["file_name"] = "..\\..\\secret.jpg"
    coco.lists["val"].append(3)
    with pytest.raises(UserError) as raised:
        coco.init()
    assert "two photos share each of these ids: 7." in str(raised.value)
    assert "val.txt both list 3." in str(raised.value)
    assert "lead out of the photo folder: ..\\..\\secret.jpg" in str(raised.value)
    assert "image_id 404" in capsys.readouterr().err
    assert not (coco.folder / "workspace").exists()


@pytest.mark.parametrize("name", ["../outside.jpg", "a/../../outside.jpg", "{folder}/outside.jpg"])
def test_a_name_that_climbs_out_is_refused(coco, name):
    shutil.copy(coco.root / "images/1.jpg", coco.folder / "outside.jpg")
    coco.instances["images"][0]["file_name"] = name.format(folder=coco.folder)
    with pytest.raises(UserError, match="lead out of the photo folder"):
        coco.init()


def test_swapped_files_are_named(coco):
    coco.instances, coco.captions = coco.captions, coco.instances
    with pytest.raises(
        UserError, match=r"captions\.json holds boxes, not captions.*\n.*instances\.json holds captions"
    ):
        coco.init()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:200], "is truncated"),
        (lambda data: b"", "is empty"),
        (lambda data: b"[1]", "is not a COCO file"),
        (lambda data: data.replace(b"200", b"NaN"), "near .*NaN"),
        (lambda data: data.replace(b"cake", b"ca\0ke"), "Save it as UTF-8"),
    ],
)
def test_a_damaged_file_is_named_with_the_cause(coco, damage, cause):
    coco.file("instances").write_bytes(damage(coco.file("instances").read_bytes()))
    with pytest.raises(UserError, match=rf"instances\.json.*{cause}"):
        coco.init(save=False)


def test_a_file_past_the_limit_is_refused(coco, tmp_path, monkeypatch):
    with coco.file("instances").open("ab") as file:
        file.truncate(text_files.MAX_FILE_BYTES + 1)
    with pytest.raises(UserError, match="past the limit"):
        coco.init(save=False)
    monkeypatch.setattr(text_files, "MAX_FILE_BYTES", 1000)
    (tmp_path / "small.json.gz").write_bytes(gzip.compress(b" " * 2000))
    with pytest.raises(UserError, match="past the limit"):
        read_captions_file(tmp_path / "small.json.gz")


@pytest.mark.parametrize("gap", ["\n", "\r", "\t", "\u2028", "|||"])
def test_a_break_inside_a_caption_moves_nothing(coco, gap):
    coco.captions["annotations"][2]["caption"] = f"A{gap}“PIZZÁ”{gap}WITH OLIVES"
    coco.captions["annotations"][0]["caption"] = f"A cake{gap}on a plate."
    catalog = coco.init().catalog
    assert catalog.part_of(3) == "partial"
    first = "A cake|||on a plate." if gap == "|||" else "A cake on a plate."
    assert catalog.captions("paired") == {1: [first], 2: ["A dog on a rug."]}


def test_accents_are_stored_one_way(coco):
    coco.captions["annotations"][0]["caption"] = unicodedata.normalize("NFD", "A café.")
    assert coco.init().catalog.captions_of(1) == ["A caf\u00e9."]


def test_blank_captions_are_counted_and_markup_is_kept(coco, capsys):
    markup = ["<b>x</b>", "![](x)", "$a$", ":red[x]", "=1+1", "'); DROP TABLE photos; --"]
    coco.captions["annotations"] += [{"image_id": 1, "caption": text} for text in ["", " \n", None, *markup]]
    assert coco.init().catalog.captions_of(1) == ["A cake on a plate.", *markup]
    assert "left out 3 blank captions" in capsys.readouterr().err


@pytest.mark.parametrize("value", [None, True, 1.5, " ", [1]])
def test_what_is_no_id(value):
    with pytest.raises(UserError, match="is not an id"):
        photo_id(value)
