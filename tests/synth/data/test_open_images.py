import json
import shutil

import pytest

from tests.synth.data.test_other_formats import write

HEADINGS = "ImageID,LabelName,XMin,XMax,YMin,YMax,IsGroupOf,IsDepiction,IsInside"


def open_images(coco, names, flags=None):
    """One photo for each name, with one box."""
    rows = [f"p{n},/m/{n},0.1,0.9,0.1,0.9,{(flags or {}).get(n, '0,0,0')}" for n in range(len(names))]
    write(coco.root / "more/train-annotations-bbox.csv", "\n".join([HEADINGS, *rows]))
    write(
        coco.root / "more/class-descriptions-boxable.csv",
        "".join(f"/m/{n},{name}\n" for n, name in enumerate(names)),
        "cp1252",
    )
    for n in range(len(names)):
        shutil.copy(coco.root / "images/1.jpg", coco.root / f"more/p{n}.jpg")


@pytest.mark.parametrize(
    "classes",
    [
        {"Bat (Animal)": "bat animal", "Baseball bat": "bat"},
        {"Bat (Animal)": "bat animal", "Jaguar (Animal)": "jaguar", "Orange (fruit)": "orange", "Café": "cafe"},
        {"Mouse": "mouse animal", "Computer mouse": "mouse", "Glove": "plain glove", "Baseball glove": "glove"},
        {
            "Crane (Bird)": "crane bird",
            "Crane (Machine)": "crane machine",
            "Oven": "oven",
            "Microwave oven": "microwave",
        },
        {"Tank": "tank", "tank": "tank m1"},
    ],
)
def test_two_classes_stay_two(coco, classes):
    open_images(coco, classes)
    catalog = coco.init(splits=None, novel=[*classes.values()]).catalog
    assert [catalog.boxes(f"p{n}")[0].category for n in range(len(classes))] == [*classes.values()]


def test_namesakes_stay_apart_in_any_format(coco):
    for category, name in zip(
        coco.instances["categories"], ["Bat", "baseball_bat", "Mouse", "Computer mouse"], strict=True
    ):
        category["name"] = name
    assert coco.init(novel=[]).catalog.annotated_classes() == ["bat", "bat animal", "mouse", "mouse animal"]


def test_tables_with_title_rows_and_decimal_commas(coco):
    open_images(coco, ["Bus"])
    for table in coco.root.glob("more/*.csv"):
        write(table, "sep=;\nBoxes, 2024\n" + table.read_text().replace(",", ";").replace(".", ","), "utf-16")
    assert coco.init(splits=None, novel=["bus"]).catalog.boxes("p0")[0].rect == pytest.approx((4, 3, 32, 24))


def test_drawings_interiors_and_groups_label_their_photos_but_are_no_donors(coco):
    open_images(coco, ["Bus"] * 5, {0: "1,0,0", 1: "0,1,0", 2: "0,0,1", 3: "-1,-1,-1"})
    table = coco.root / "more/train-annotations-bbox.csv"
    write(table, "\n".join(row.replace(f"/m/{n - 1}", "/m/0") for n, row in enumerate(table.read_text().splitlines())))
    catalog = coco.init(splits=None, novel=["bus"]).catalog
    assert len(catalog.labels("partial")) == 5
    assert [box.photo_id for box in catalog.boxes_of("bus", "partial") if not box.crowd] == ["p3", "p4"]


@pytest.mark.parametrize("subset", ["val2017", "val2014"])
def test_cocos_validation_photos_beside_nocaps_are_not_used(coco, subset, capsys):
    def part(name, keys, folder):
        (coco.root / folder).mkdir(parents=True)
        for n in keys:
            (coco.root / f"images/{n}.jpg").rename(coco.root / f"{folder}/{n}.jpg")
        images, captions = ([coco.captions[key][n - 1] for n in keys] for key in ("images", "annotations"))
        write(coco.file(name), json.dumps({"images": images, "annotations": captions}))

    shutil.rmtree(coco.root / "annotations")
    part(f"captions_train{subset[3:]}", [1, 2, 3], f"train{subset[3:]}")
    part(f"captions_{subset}", [4, 5, 6], subset)
    coco.init(save=False, splits=None, novel=[])
    part("nocaps_val_4500_captions", [7], "nocaps/val")
    part("nocaps_test_image_info", [8], "nocaps/test")
    catalog = coco.init(save=False, splits=None, novel=[]).catalog
    assert [catalog.part_of(n) for n in range(1, 9)] == [*["paired"] * 3, None, None, None, "val", "test"]
    assert "Left out 3 photos of other validation or test sets" in capsys.readouterr().err
