"""Captioning folders into files, with a small trained model."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from captioner import Captioner
from captioner.cli import main

pytestmark = pytest.mark.slow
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


def test_a_model_outside_its_workspace_renews_its_captions(tuned, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree("pics", tmp_path / "elsewhere"))
    shutil.copytree(tuned.root / "tiny", "tiny")
    for step, expected in (("step1", (3, 0, 0)), ("step1", (0, 3, 0)), ("step2", (3, 0, 0))):
        assert counts(".", "--model", tuned.root / "runs/default" / step / "model", "--txt") == expected


def test_a_run_with_nothing_to_do_imports_no_torch():
    caption("pics", "--out", "c.csv")
    Path("pics").rename("moved")
    command = [sys.executable, "-X", "importtime", "-m", "captioner", "caption", "moved", "--out", "c.csv"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Up to date already: 3" in result.stdout
    assert " captioner.api\n" in result.stderr and " torch\n" not in result.stderr


def test_a_loaded_model_stays_warm(tuned, monkeypatch):
    assert Captioner.for_workspace(tuned).caption(FILES[0])
    monkeypatch.delattr("captioner.engines.loading.load_model")
    assert Captioner.for_workspace(tuned).caption(FILES[1])


def test_coco_results_can_be_scored():
    shutil.copy(FILES[0], "COCO_val2014_000000000042.jpg")
    caption("COCO_val2014_000000000042.jpg", "--out", "r.json")
    references = {"images": [{"id": 42}], "annotations": [{"id": 1, "image_id": 42, "caption": "a cow"}]}
    Path("refs.json").write_text(json.dumps(references))
    assert CliRunner().invoke(main, ["score", "r.json", "refs.json", "--no-java"]).exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pics", "--out", "c.xlsx"], "Use .csv"),
        (["void"], "holds no photos"),
        (["pics", "--set", "decoding.bem=2"], "decoding.beam"),
    ],
)
def test_mistakes(arguments, message):
    Path("void").mkdir()
    result = caption(*arguments, status=1)
    assert message in result.stderr and not result.stdout
