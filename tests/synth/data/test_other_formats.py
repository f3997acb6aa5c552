"""Each format gives the catalog that the same data gives as COCO JSON."""

import json
import shutil

import pytest

from synth.core.errors import UserError
from synth.data.photos import read_photo
from synth.data.problems import Problems
from synth.data.readers.table import read_annotations
from synth.workspace import Workspace
from tests.synth.data.conftest import SCENES

CLASSES = ["cake", "pizza", "tennis racket", "dog"]


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding=encoding)


def lines(template, header=""):
    return header + "".join(template.format(n=n, text=scene[1]) + "\n" for n, scene in SCENES.items())


def karpathy(root):
    photos = [
        {"filename": f"{n}.jpg", "split": "restval" if n == 1 else split, "sentences": [{"raw": text}]}
        for n, (split, text, _, _) in SCENES.items()
    ]
    write(root / "dataset_coco.json", json.dumps({"images": photos}))


def beside(suffix):
    return lambda root: [
        write(root / f"images/{n}{suffix}", f"{scene[1]}\r\n", "utf-8-sig") for n, scene in SCENES.items()
    ]


def table(name, template, header=""):
    return lambda root: write(root / name, lines(template, header))


def yolo(root, folder="labels"):
    write(root / "data.yaml", f"path: /elsewhere\nnames: {dict(enumerate(CLASSES))}\n")
    for n, (_, _, kind, (x, y, w, h)) in SCENES.items():
        write(root / f"{folder}/{n}.txt", f"{kind - 1} {(x + w / 2) / 40} {(y + h / 2) / 30} {w / 40} {h / 30}\n")


def voc(root):
    for n, (_, _, kind, (x, y, w, h)) in SCENES.items():
        box = f"<bndbox><xmin>{x + 1}</xmin><ymin>{y + 1}</ymin><xmax>{x + w}.0</xmax><ymax>{y + h}</ymax></bndbox>"
        thing = f"<object><name>{CLASSES[kind - 1]}</name><part><name>head</name>{box}</part>{box}</object>"
        write(root / f"Annotations/{n}.xml", f"<annotation><filename>old.jpg</filename>{thing}</annotation>")


CAPTIONS = {
    "karpathy": karpathy,
    "flickr8k": table("captions.txt", "{n}.jpg,{text}", "image,caption\n"),
    "token": table("Flickr8k.token.txt", "{n}.jpg#0\t{text}"),
    "flickr30k": table("results.csv", "{n}.jpg| 0| {text}", "image_name| comment_number| comment\n"),
    "jsonl": table("images/metadata.jsonl", '{{"file_name": "{n}.jpg", "text": ["{text}"]}}'),
    "csv": table("metadata.csv", '"{text}";images\\{n}.jpg', "sep=;\nOur photos;\nText;File_Name\n"),
    "txt": beside(".txt"),
    "caption": beside(".caption"),
}


@pytest.mark.parametrize("captions", CAPTIONS)
@pytest.mark.parametrize("boxes", [None, yolo, voc])
def test_the_same_as_coco(coco, captions, boxes):
    expected = coco.contents()
    coco.file("captions").unlink()
    CAPTIONS[captions](coco.root)
    for name in ("archive.zip", "clip.mp4", "._1.txt"):
        write(coco.root / "images" / name, "x")
    if boxes:
        shutil.rmtree(coco.root / "annotations")
        boxes(coco.root)
    assert coco.contents(save=False) == expected


def test_init_says_what_it_found_and_uses_the_datas_own_split(coco, synth):
    expected = coco.init().catalog.stored_split()
    shutil.rmtree(coco.root / "annotations")
    karpathy(coco.root)
    yolo(coco.root, "images")
    told = synth(
        "init", "--data", coco.root, "--novel", "pizza,racket", "--workspace", root := coco.folder / "new"
    ).stderr
    assert "captions of 8 photos (Karpathy's JSON), and 8 boxes (YOLO text). The data's own split is used." in told
    assert Workspace.open(root).catalog.stored_split() == expected
    write(coco.root / "images/1.txt", "0 0.1 0.1 0.2 0.1 0.15 0.3\n")
    with pytest.raises(UserError, match=r"1\.txt changed"):
        _ = Workspace.open(root).catalog
    synth("init", "--workspace", root)
    [box] = Workspace.open(root).catalog.boxes(1)
    assert (box.rect, box.segmentation) == ((4, 3, 4, 6), [[4, 3, 8, 3, 6, 9]])


def test_folders_give_the_split_and_a_missing_part_is_drawn(coco):
    shutil.rmtree(coco.root / "annotations")
    for n, (split, text, _, _) in SCENES.items():
        write(path := coco.root / ("validation" if split == "val" else "train") / f"{n}.txt", text)
        (coco.root / f"images/{n}.jpg").rename(path.with_suffix(".jpg"))
    catalog = coco.init(save=False, splits=None, novel=[]).catalog
    assert ([photo.id for photo in catalog.photos("val")], catalog.count("test"), catalog.count("paired")) == (
        [5, 6],
        1,
        5,
    )


def test_the_odd_rows_of_flickrs_files(coco):
    coco.file("captions").unlink()
    rows = 'image_name| comment_number| comment\n1.jpg| 0| " Hi " , says a man .\n1.jpg| 1   A dog runs .\n'
    for folder in ("", "images/"):
        write(coco.root / f"{folder}results.csv", rows)
    assert coco.init(save=False).catalog.captions_of(1) == ['" Hi " , says a man .', "A dog runs ."]


def test_two_photos_that_would_share_a_text_are_named(coco, capsys):
    coco.file("captions").unlink()
    beside(".txt")(coco.root)
    shutil.copy(coco.root / "images/1.jpg", coco.root / "images/1.png")
    assert coco.init(save=False).catalog.captions_of(1) == []
    assert "images/1.jpg and images/1.png would share images/1.txt" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("labels/2.txt", "3 0,2 0,4 0,3 0,4", r"2\.txt, line 1 is not numbers with decimal points"),
        ("labels/2.txt", "\n9 0.2 0.4 0.3 0.4", "line 2 has class 9, which has no name"),
        ("labels/2.txt", "3 20 14 12 12", "is in pixels"),
    ],
)
def test_a_wrong_yolo_file_is_named(coco, file, text, message):
    coco.file("instances").unlink()
    yolo(coco.root)
    write(coco.root / file, text)
    with pytest.raises(UserError, match=message):
        coco.init(save=False)


def test_a_catalog_from_coco_ignores_other_files_that_appear(coco):
    root = coco.init().root
    yolo(coco.root)
    beside(".txt")(coco.root)
    assert Workspace.open(root).catalog.count("paired") == 2


def test_add_takes_yolo_boxes_from_its_folder(coco, synth, tmp_path):
    shutil.copytree(coco.root / "images", tmp_path / "own/images")
    yolo(tmp_path / "own")
    root = coco.init().root
    synth("add", "dog", "--photos", tmp_path / "own", "--candidates", "cake", "--workspace", root)
    catalog = Workspace.open(root).catalog
    own = [box for box in catalog.boxes_of("dog", "partial") if isinstance(box.photo_id, str)]
    assert sorted(box.rect for box in own) == [(2, 6, 12, 12), (5, 5, 10, 10)]
    assert read_photo(catalog.photo(own[0].photo_id)).shape == (30, 40, 3)


@pytest.mark.parametrize(
    ("outline", "message"), [((22, 12, 30, 20), "corner pairs"), ((1, 1, 9, 9), "disagree with their own polygons")]
)
def test_polygons_decide_what_is_wrong_with_boxes(coco, outline, message):
    left, top, right, bottom = outline
    for each in coco.instances["annotations"]:
        each.update(bbox=[22, 12, 30, 20], segmentation=[[left, top, right, top, right, bottom]])
    with pytest.raises(UserError, match=message):
        coco.init()


def captions_in(root):
    files = read_annotations(root, Problems()).files
    return {file.images[key].file_name: texts for file in files for key, texts in file.captions.items()}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.txt": "Mine.", "out/.psnoc-export.json": "", "out/metadata.csv": "file,text\n../a.jpg,Made."}, "Mine."),
        ({"a.txt": "Mine.", "out/.psnoc-export.json": "", "out/annotations/captions.json": "{"}, "Mine."),
        ({"a.txt": "Mine.", "captions.csv": "file,caption,names,confidence\na.jpg,Made.,,"}, "Mine."),
        ({"captions.csv": "file,caption,names,confidence\na.jpg,Made.,,"}, "Made."),
        ({"a.txt": "Mine.", "metadata.csv": "file_name,label\na.jpg,3"}, "Mine."),
        ({"a.txt": "Mine.", "test/b.caption": ""}, "Mine."),
        ({"metadata.jsonl": '{"file": "test/b.jpg"}\n{"file": "a", "text": "Mine."}'}, "Mine."),
        (
            {"metadata.csv": "file,text\na.jpg,Mine.\ntest/a.jpg,Lost.", "test/metadata.csv": "file,text\na.jpg,No."},
            "Mine.",
        ),
        ({"captions.txt": "a.jpg,0,A dog, wet"}, "A dog, wet"),
        ({"captions.csv": "Our trip, 2026\nBild,Autor,Caption\na.jpg,Ann,Mine."}, "Mine."),
        ({"captions.csv": "a.jpg,Mine.\nfile,caption\n"}, "Mine."),
        ({"captions.csv": "image,caption,\na.jpg,Mine.,check this"}, "Mine."),
        ({"captions.tsv": "a.jpg\tA sign, text, image"}, "A sign, text, image"),
        ({"captions.tsv": 'a.jpg\t"Stop" sign, on a road'}, '"Stop" sign, on a road'),
    ],
)
def test_a_photo_gets_its_own_captions_and_no_others(tmp_path, files, expected):
    for name, text in ({"a.jpg": "", "test/b.jpg": ""} | files).items():
        write(tmp_path / name, text)
    assert captions_in(tmp_path) == {"a.jpg": [expected]}


def test_each_yolo_export_has_its_own_classes_and_one_without_any_is_named(coco):
    for animal in ("cat", "dog", "other"):
        shutil.copytree(coco.root / "images", coco.folder / f"all/{animal}")
        write(coco.folder / f"all/{animal}/labels/1.txt", "0 0.5 0.5 0.2 0.2")
    write(coco.folder / "all/cat/data.yaml", "names: [cat]")
    write(coco.folder / "all/dog/labels/classes.txt", "dog")
    [file] = read_annotations(coco.folder / "all", problems := Problems()).files
    assert [(box.image_id, file.categories[box.category_id]) for box in file.objects] == [
        ("cat/1.jpg", "cat"),
        ("dog/1.jpg", "dog"),
    ]
    assert [(problem.severity, problem.items) for problem in problems] == [("warning", ["other/labels/1.txt"])]


def test_karpathys_blank_captions_are_named_and_its_ids_may_have_a_point(coco):
    coco.save()
    photo = {"filename": "1.jpg", "cocoid": 41.0, "sentences": [{"raw": "A cake."}, {"raw": None}]}
    write(coco.root / "dataset_coco.json", json.dumps({"images": [photo]}))
    found = read_annotations(coco.root, problems := Problems())
    assert found.files[0].captions == {41: ["A cake."]}
    assert [problem.code for problem in problems] == ["blank-caption"]


def test_a_list_where_json_lines_belong_is_named(tmp_path):
    write(tmp_path / "metadata.jsonl", json.dumps([{"file_name": "1.jpg", "text": "A cake."}], indent=1))
    with pytest.raises(UserError, match="holds a JSON list"):
        read_annotations(tmp_path, Problems())


def test_a_class_with_a_blank_name_is_no_class(tmp_path):
    boxes = [{"image_id": 1, "category_id": 1, "bbox": [1, 1, 5, 5]}]
    document = {"images": [{"id": 1}], "categories": [{"id": 1, "name": " "}], "annotations": boxes}
    write(tmp_path / "annotations.json", json.dumps(document))
    assert not read_annotations(tmp_path, problems := Problems()).files[0].objects
    assert [problem.code for problem in problems] == ["unknown-class"]
