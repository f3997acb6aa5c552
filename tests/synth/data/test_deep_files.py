"""A file that is nested thousands deep gets a plain refusal, or is read."""

import pytest

from captioner.metrics.results import read_results
from synth.core.errors import UserError
from synth.core.layering import as_assignments, parse_assignments
from synth.workspace import Workspace
from tests.synth.data.test_other_formats import voc, write, yolo

DEEP = "[" * 3000 + "]" * 3000


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("data.yaml", f"names: {DEEP}"),
        ("data.yaml", "names:\n" + "- " * 3000 + "x"),
        ("annotations/captions.json", f'{{"info": {DEEP}, "images": []}}'),
        ("annotations/captions.json", f'{{"annotations": [{{"segmentation": {DEEP}}}]}}'),
        ("dataset_coco.json", f'{{"sentences": {DEEP}, "images": []}}'),
    ],
    ids=range(5),
)
def test_annotations(coco, file, text):
    coco.file("instances").unlink()
    yolo(coco.root)
    write(coco.root / file, text)
    with pytest.raises(UserError, match=file.rpartition("/")[2]):
        coco.init(save=False)


def test_xml(coco):
    coco.file("instances").unlink()
    voc(coco.root)
    file = coco.root / "Annotations/3.xml"
    write(file, file.read_text().replace("<filename>", "<é>" * 50_000 + "</é>" * 50_000 + "<filename>"), "cp1252")
    assert coco.init(save=False).catalog.labels("partial")[3] == {"pizza"}


@pytest.mark.parametrize("file", ["psnoc.toml", "lexicon.toml"])
@pytest.mark.parametrize("text", [f"a = {DEEP}", "[" + "a." * 1500 + "a]", "a = " + "{a = " * 3000], ids=range(3))
def test_settings(coco, file, text):
    root = coco.init().root
    write(root / file, text)
    with pytest.raises(UserError, match=f"{file} is nested too deeply"):
        _ = Workspace.open(root).catalog


def test_settings_as_notepad_saves_them(coco):
    root = coco.init().root
    write(root / "psnoc.toml", (root / "psnoc.toml").read_text("utf-8"), "cp1252")  # the data's folder has an accent
    assert Workspace.open(root).catalog.count("paired") == 2


def test_assignments():
    assert len([*as_assignments(parse_assignments([f"a={DEEP}", "b." * 3000 + "b=1"]))]) == 2


def test_results(tmp_path):
    write(tmp_path / "results.json", DEEP)
    with pytest.raises(UserError, match=r"results\.json"):
        read_results(tmp_path / "results.json")
