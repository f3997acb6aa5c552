"""Captioning folders into files, with a small trained model."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from captioner import Captioner
from captioner.cli import main
from captioner.library.descriptions import Description
from captioner.library.destinations import CaptionFile
from synth import listening

FILES = ["pics/a.jpg", "pics/b, ø.JPG", "pics/trip/c.jpg"]


@pytest.fixture(autouse=True)
def photos(tuned, monkeypatch):
    monkeypatch.chdir(tuned.root)
    originals = [photo.path for photo in tuned.catalog.photos("test")]
    for name, original in zip([*FILES, "pics/.hidden/d.jpg", "pics/._a.jpg"], originals, strict=False):
        Path(name).parent.mkdir(exist_ok=True)
        shutil.copy(original, name)
    Path("pics/film.mp4").write_bytes(b"x")
    return originals


def caption(*arguments, status=0):
    result = CliRunner().invoke(main, ["caption", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def counts(*arguments, status=0):
    told = json.loads(caption(*arguments, "--json", status=status).stdout)
    return told["captioned"], told["up_to_date"], told["kept"]


def rows_of(name):
    with Path(name).open(encoding="utf-8", newline="") as file:
        if name.endswith(".csv"):
            return list(csv.DictReader(file))
        return json.load(file) if name.endswith(".json") else [*map(json.loads, file)]


def test_one_bad_photo_is_named_and_the_rest_go_on():
    Path("pics/aa.jpg").write_bytes(Path(FILES[0]).read_bytes()[:900])
    result = caption("pics", "--json", status=1)
    assert [row["file"] for row in json.loads(result.stdout)] == FILES
    assert "pics/aa.jpg cannot be read" in result.stderr
    assert counts("pics", "--out", "c.csv", status=1) == (3, 0, 0)


@pytest.mark.parametrize("out", ["c.csv", "c.jsonl", "c.json"])
def test_a_second_run_does_only_what_is_new_or_stale(out, photos, monkeypatch):
    expected = json.loads(caption("pics", "--json").stdout)
    assert all(row["caption"] for row in expected)
    assert counts("pics", "--out", out) == (3, 0, 0)
    assert [(row["file"], row["caption"]) for row in rows_of(out)] == [(e["file"], e["caption"]) for e in expected]
    shutil.copy(photos[7], "pics/new.jpg")
    shutil.copy(photos[8], FILES[0])
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir("pics")
        assert counts(".", "--out", f"../{out}") == (2, 2, 0)
    assert counts("pics/trip", "--out", out, "--must", "zebra") == (1, 0, 0)
    assert counts("pics/trip", "--out", out, "--must", "zebra", "--step", "step1") == (1, 0, 0)
    assert [row["file"] for row in rows_of(out)] == [*FILES, "pics/new.jpg"]


@pytest.mark.parametrize(("encoding", "separator"), [("utf-8-sig", ","), ("utf-8-sig", ";"), ("utf-16", "\t")])
def test_edits_in_a_spreadsheet_are_kept(encoding, separator, photos):
    caption("pics", "--out", "c.csv")
    rows = [row | {"stars": "5"} for row in rows_of("c.csv")]
    rows[1]["caption"] = "Mine,\non two lines"
    with Path("c.csv").open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)
    shutil.copy(photos[7], "pics/z.jpg")
    assert counts("pics", "--out", "c.csv") == (1, 2, 1)
    assert rows_of("c.csv")[:3] == rows
    assert counts("pics", "--out", "c.csv", "--overwrite") == (1, 3, 0)
    assert "Mine" not in rows_of("c.csv")[1]["caption"] and rows_of("c.csv")[1]["stars"] == "5"


@pytest.mark.parametrize(
    ("out", "text"),
    [("c.csv", "name,price\nfig,3\n"), ("c.csv", "file,caption\na,b,c\n"), ("c.json", '{"a": 1}'), ("c.jsonl", "{")],
)
def test_another_file_is_never_replaced(out, text):
    Path(out).write_text(text)
    assert "It is untouched" in caption("pics", "--out", out, "--overwrite", status=1).stderr
    assert Path(out).read_text() == text


def test_text_files_never_replace_the_users_own():
    Path("pics/a.txt").write_text("my words")
    assert counts("pics", "--txt") == (2, 0, 1)
    assert counts("pics", "--txt", "--must", "okapi") == (2, 0, 1)
    assert (Path("pics/a.txt").read_text(), "okapi" in Path("pics/trip/c.txt").read_text()) == ("my words", True)
    shutil.copy(FILES[2], "pics/trip/c.png")
    result = caption("pics", "--txt", "--overwrite", status=1)
    assert "would share c.txt" in result.stderr and Path("pics/a.txt").read_text() != "my words"


def test_without_a_workspace_only_new_photos_are_captioned(photos):
    model = ("--model", "runs/default/step1/model", "--out", "c.csv")
    assert counts("pics", *model) == (3, 0, 0)
    shutil.copy(photos[7], "pics/z.jpg")
    assert counts("pics", *model) == (1, 0, 3)


def test_an_imagefolder_loads_in_datasets(tmp_path):
    import datasets

    for clutter in ("pics/._a.jpg", "pics/film.mp4"):
        Path(clutter).unlink()
    caption("pics", "--out", "pics/metadata.jsonl")
    loaded = datasets.load_dataset("imagefolder", data_dir="pics", split="train", cache_dir=str(tmp_path / "cache"))
    assert sorted(loaded["text"]) == sorted(row["text"] for row in rows_of("pics/metadata.jsonl"))
    assert loaded[0]["image"].width > 0
    assert "is not under" in caption("pics", "--out", "other/metadata.jsonl", status=1).stderr


def test_coco_results_can_be_scored():
    shutil.copy(FILES[0], "COCO_val2014_000000000042.jpg")
    caption("COCO_val2014_000000000042.jpg", "--out", "r.json")
    references = {"images": [{"id": 42}], "annotations": [{"id": 1, "image_id": 42, "caption": "a cow"}]}
    Path("refs.json").write_text(json.dumps(references))
    assert CliRunner().invoke(main, ["score", "r.json", "refs.json", "--no-java"]).exit_code == 0


def test_a_stopped_run_keeps_its_captions(tuned):
    def stop(event):
        if (event.kind, event.done) == ("advance", 3):
            raise KeyboardInterrupt

    model = Captioner("runs/default/step1/model", workspace=tuned, overrides={"batches": {"decode": 2}})
    with pytest.raises(KeyboardInterrupt), listening(stop):
        model.write("pics", "c.csv")
    written = model.write("pics", "c.csv")
    assert (written.captioned, written.up_to_date) == (1, 2)


@pytest.mark.parametrize(
    "text",
    [' File , Caption\n  \npics/a.jpg, "Mine, all mine"\n', "sep=;\r\nfile;caption\r\npics/a.jpg;Mine, all mine"],
)
def test_a_table_typed_by_hand_is_read(text):
    Path("c.csv").write_text(text)
    assert CaptionFile(Path("c.csv")).text_of("pics/a.jpg") == "Mine, all mine"


def test_a_cell_never_becomes_a_formula():
    destination = CaptionFile(Path("c.csv"))
    written = destination.put(Description("=a.jpg", "@Bo is here.", ["@Bo"], [0.9]))
    destination.save()
    assert rows_of("c.csv") == [{"file": "./=a.jpg", "caption": "'@Bo is here.", "names": "'@Bo", "confidence": "0.9"}]
    assert CaptionFile(Path("c.csv")).text_of("=a.jpg") == written


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["pics", "--out", "c.xlsx"], "Use .csv"), (["void"], "holds no photos"), (["void", "--txt"], "holds no photos")],
)
def test_mistakes(arguments, message):
    Path("void").mkdir()
    result = caption(*arguments, status=1)
    assert message in result.stderr and not result.stdout
