"""nocaps' photos are not at hand, so these are drawn scenes in its files' formats."""

import json
import shutil

import pytest
from click.testing import CliRunner

import captioner
from captioner.cli import main
from synth.core.errors import UserError
from synth.generation.generate import generate
from synth.intake.creation import init_workspace
from synth.workspace import Workspace
from tests.captioner.conftest import QUICK_SETTINGS

NAMES = {"pizza": "Pizza", "zebra": "Zebra (Animal)", "cow": "Cow", "mammal": "Mammal", "leg": "Leg", "cake": "Cake"}
HIERARCHY = {
    "LabelName": "/m/root",
    "Subcategory": [
        {
            "LabelName": "/m/mammal",
            "Subcategory": [{"LabelName": "/m/zebra"}, {"LabelName": "/m/cow"}],
            "Part": [{"LabelName": "/m/leg"}],
        }
    ],
}
HEADINGS = "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,IsOccluded,IsTruncated,IsGroupOf"


@pytest.fixture
def data(drawn_data, tmp_path):
    """COCO has the training photos without a novel object, and Open Images those with one."""
    root, (captions, boxes) = (
        tmp_path / "data",
        (json.loads((drawn_data.coco / f"annotations/{name}.json").read_text()) for name in ("captions", "instances")),
    )
    classes = {each["id"]: each["name"] for each in boxes["categories"]}
    novel = {each["image_id"] for each in boxes["annotations"] if classes[each["category_id"]] in drawn_data.novel}
    ids = {
        split: [*map(int, (drawn_data.splits / f"{split}.txt").read_text().split())]
        for split in ("train", "val", "test")
    }
    photos = {photo["id"]: photo for photo in captions["images"]}

    def write(name, text):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text if isinstance(text, str) else json.dumps(text))

    def part(document, keys, folder, new_id=lambda key: key):
        for key in keys:
            (root / folder).mkdir(parents=True, exist_ok=True)
            shutil.copy(drawn_data.coco / "images" / photos[key]["file_name"], root / folder)
        own = [
            each | {"image_id": new_id(each["image_id"])}
            for each in document["annotations"]
            if each["image_id"] in keys
        ]
        return document | {"images": [photos[key] | {"id": new_id(key)} for key in keys], "annotations": own}

    paired = [key for key in ids["train"] if key not in novel]
    write("annotations/captions_train2017.json", part(captions, paired, "train2017"))
    write("annotations/instances_train2017.json", part(boxes, paired, "train2017"))
    scored = ids["val"] + ids["test"]
    for split, name in (("val", "nocaps_val_4500_captions"), ("test", "nocaps_test_image_info")):
        file = part(captions, ids[split], f"nocaps/{split}", scored.index)
        for key, photo in zip(ids[split], file["images"], strict=True):
            photo["domain"] = "out-domain" if key in novel else ("in-domain", "near-domain")[key % 2]
        write(f"annotations/{name}.json", file if split == "val" else {"images": file["images"]})

    rows = [HEADINGS, "not-fetched,xclick,/m/cow,1,0,1,0,1,0,0,0"]
    for box in part(boxes, novel.intersection(ids["train"]), "open-images/train")["annotations"]:
        photo, (x, y, width, height), name = photos[box["image_id"]], box["bbox"], classes[box["category_id"]]
        edges = x / photo["width"], (x + width) / photo["width"], y / photo["height"], (y + height) / photo["height"]
        for label in {"zebra": ["mammal", "zebra"], "pizza": ["pizza"]}.get(name, []):
            rows.append(f"{photo['file_name'][:-4]},xclick,/m/{label},1,{','.join(map(str, edges))},0,0,0")
    write("open-images/train-annotations-bbox.csv", "\r\n".join(rows))
    write("open-images/class-descriptions-boxable.csv", "".join(f"/m/{key},{name}\n" for key, name in NAMES.items()))
    write("annotations/bbox_labels_600_hierarchy.json", HIERARCHY)
    return root


def init(data, *novel):
    return init_workspace(data.parent / "workspace", data, novel=novel, preset="demo")


def add_boxes(data, *rows):
    """To the first photo with a zebra. Returns its name."""
    table = data / "open-images/train-annotations-bbox.csv"
    photo = next(line for line in table.read_text().splitlines() if "/m/zebra" in line).partition(",")[0]
    table.write_text(table.read_text() + "".join(f"\n{photo},detector,{row},0,0,0" for row in rows))
    return f"{photo}.jpg"


@pytest.mark.slow
def test_the_whole_method_ends_in_scores_by_domain_and_the_servers_file(data):
    root = init(data, "unnamed").root
    with (root / "psnoc.toml").open("a") as settings:
        settings.write(QUICK_SETTINGS)
    workspace = Workspace.open(root)
    catalog = workspace.catalog
    assert catalog.novel() == ("pizza", "zebra")
    assert [catalog.count(part) for part in ("val", "test")] == [18, 18] and not catalog.captions("test")
    assert all(photo.path.parent.name == "train" for photo in catalog.photos("partial"))
    assert [report["pairs"] for report in generate(workspace, k=4, workers=1).values()] == [4, 4]
    # With less, whether it says any right word hangs on the CPU's rounding.
    steady = {"step1": {"iterations": 200, "rate": 0.01}, "step2": {"rate": 1e-4}, "step3": {"rate": 1e-5}}
    captioner.train(workspace.overridden(steady), "all", device="cpu")

    report = captioner.evaluate(workspace, split="val", java=False)
    [folder] = {path.parent for path in root.glob("runs/*/*/nocaps-val.json")}
    files = [str(folder / "nocaps-val.json"), str(data / "annotations/nocaps_val_4500_captions.json")]
    alone = json.loads(CliRunner().invoke(main, ["score", *files, "--json", "--no-java"]).stdout)
    assert list(alone["domains"]) == ["in-domain", "near-domain", "out-domain"]
    for name, scores in {**alone["domains"], "overall": alone}.items():
        assert report["domains"][name]["cider"] == pytest.approx(scores["cider"])
    assert alone["cider"] > 0

    result = CliRunner().invoke(main, ["eval", "--no-java", "--workspace", str(root)], catch_exceptions=False)
    assert "no reference captions" in result.stdout
    sent = json.loads((folder / "nocaps-test.json").read_text())
    assert sorted(row["image_id"] for row in sent) == list(range(18, 36))
    said = json.loads((folder / "predictions-test.json").read_text())
    assert [row["caption"] for row in sent] == [row["caption"] for row in said]


def test_constraints_go_by_confidence_and_the_hierarchy(data):
    name = add_boxes(data, "/m/pizza,0.9,0,0.1,0,0.1", "/m/leg,0.4,0,0.9,0,0.9", "/m/cake,0.2,0,1,0,1")
    catalog = init(data, "cake", "leg", "mammal", "pizza", "zebra").catalog
    [photo] = (photo for photo in catalog.photos("partial") if photo.path.name == name)
    assert catalog.labels("partial")[photo.id] == {"cake", "leg", "mammal", "pizza", "zebra"}
    assert catalog.constraints("partial")[photo.id] == ("zebra", "pizza", "leg")
    assert catalog.hierarchy.ancestors("leg") == set()
    assert catalog.hierarchy.relatives("zebra", ["cake", "cow", "mammal"]) == ["cow"]


@pytest.mark.parametrize("separator", [";", "\t"])
def test_tables_that_a_spreadsheet_saved(data, separator):
    clean = init_workspace(data.parent / "clean", data, novel=["zebra"], preset="demo").catalog
    names, boxes = sorted(data.glob("open-images/*.csv"))
    names.write_text("".join(f"{name}{separator}/m/{key}\n" for key, name in NAMES.items()))
    boxes.write_text(boxes.read_text().replace(HEADINGS, HEADINGS.upper()).replace(",", separator))
    assert init(data, "zebra").catalog.boxes_of("zebra", "partial") == clean.boxes_of("zebra", "partial") != []


@pytest.mark.parametrize(
    ("row", "message"), [("/m/moon,1,0,1,0,1", "no name for /m/moon"), ("/m/cow,1,0,wide,0,1", r"line \d+: .*'wide'")]
)
def test_a_wrong_row_is_named(data, row, message):
    add_boxes(data, row)
    with pytest.raises(UserError, match=message):
        init(data, "zebra")
