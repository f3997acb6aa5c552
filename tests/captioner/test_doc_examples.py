"""Runs the docs' examples on drawn data, with settings that train in seconds."""

import re
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import captioner.cli
import synth.cli
from tests.captioner.conftest import QUICK_SETTINGS
from tests.doc_pages import blocks, commands_in

pytestmark = pytest.mark.slow
PROGRAMS = {"synth": synth.cli.main, "captioner": captioner.cli.main}


def block_with(page, language, text):
    [block] = (each for each in blocks(page, language) if text in each)
    return block


def run(block, leaving_out=()):
    """Returns what each command printed."""
    printed = []
    for program, *arguments in commands_in(block):
        if arguments[0] not in leaving_out:
            no_java = ["--no-java"] * (arguments[0] == "eval")
            result = CliRunner().invoke(PROGRAMS[program], [*arguments, *no_java], catch_exceptions=False)
            assert result.exit_code == 0, f"{arguments}: {result.stderr}"
            printed.append(result.stdout)
    return printed


@pytest.fixture
def inside(trained, monkeypatch):
    monkeypatch.chdir(trained.root)
    for name in ("photo.jpg", "new-photo.jpg"):
        shutil.copy(trained.catalog.photos("test")[0].path, name)
    return trained


@pytest.fixture
def downloaded(drawn_data, tmp_path, monkeypatch):
    """A folder as `synth download coco` leaves it. Returns quick settings for a workspace on it."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(drawn_data.coco, "coco")
    return f'preset = "demo"\n{QUICK_SETTINGS}[generate]\nk = 6\n[data]\ncoco = "coco"\nnovel = ["pizza", "zebra"]\n'


def test_the_readmes_commands_go_from_a_data_set_to_a_caption(downloaded):
    Path("psnoc.toml").write_text(downloaded)
    shutil.copy(min(Path("coco").rglob("*.jpg")), "some-photo.jpg")
    block = block_with("README.md", "sh", "synth init")
    *_, scores, caption = run(block, leaving_out=("download", "review"))
    assert "Out-of-domain" in scores and caption.startswith("some-photo.jpg: ")


def test_the_python_example_goes_from_a_data_set_to_a_score(downloaded, capsys):
    Path("work").mkdir()
    Path("work/psnoc.toml").write_text(downloaded)
    variables = {}
    exec(re.sub(r"k=\d+", "k=6, workers=1", block_with("docs/python.md", "python", "init_workspace")), variables)
    assert 0 <= float(capsys.readouterr().out) <= 100
    shutil.rmtree("work/runs/default/step3-sol2")
    exec(block_with("docs/python.md", "python", "synth.listening"), variables)
    assert re.search(r"step3-sol2.*: 6 of 6", capsys.readouterr().out)


def test_the_python_examples_caption_a_photo(inside, capsys):
    exec(block_with("docs/python.md", "python", "runs/default"), {})
    shutil.copytree("runs/default/step3-sol2/model", "model")
    exec(block_with("docs/own-object.md", "python", "Captioner"), {})
    base, trained, copied = capsys.readouterr().out.splitlines()
    assert base != trained == copied


def test_the_examples_of_runs_work(inside):
    assert "alpha2:step3-sol2 on the val split" in run(block_with("docs/training.md", "sh", "--from"))[-1]
    run("captioner train step2 --restart")
    assert run(block_with("docs/training.md", "sh", "earlier-1"))[0].startswith("photo.jpg: ")


def test_an_export_loads_as_the_docs_show(inside):
    run("synth export out")
    variables = {}
    exec(block_with("docs/export.md", "python", "pycocotools"), variables)
    assert len(variables["coco"].imgs) == len(inside.pairs.curated())
