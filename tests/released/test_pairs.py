"""What `synth generate` and `synth space` do with the sets of earlier releases."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from synth.cli import main
from synth.workspace import Workspace

pytestmark = pytest.mark.slow


def run(*arguments, status=0):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def contents(name):
    return [(entry, Path(entry.pair.image).read_bytes()) for entry in Workspace.open().pairs.pairs(name)]


def test_a_set_of_the_removed_recipe_stays_whole_and_a_new_one_goes_beside_it(unpack):
    unpack("v1")
    before = contents("clean-0")
    assert "stays as it is" in run("generate").stderr
    assert Workspace.open().pairs.current_set() == "clean-0"
    for refused in (["--top-up"], ["--pairs", "clean-0", "--k", "5"]):
        assert "--pairs NEW_NAME" in run("generate", *refused, status=1).stderr

    ways_back = {item["name"]: item["way_back"] for item in json.loads(run("space", "--json").stdout)["items"]}
    assert ways_back["pairs/clean-0"] is None and "--repaint" in ways_back["pairs/paper-0"]
    assert "cannot be painted again" in run("space", "--free", "pairs/clean-0", "--for-good", status=1).stderr

    run("generate", "--k", "5", "--workers", "1")
    assert Workspace.open().pairs.current_set() == "clean-0-new"
    assert contents("clean-0") == before
    Path(before[0][0].pair.image).unlink()
    assert "--pairs NEW_NAME" in run("generate", "--repaint", "--pairs", "clean-0", status=1).stderr


@pytest.mark.parametrize(("release", "name"), [("v1", "paper-0"), ("v2", "clean-0")])
def test_other_sets_are_painted_again_as_they_were_and_can_be_extended(unpack, release, name):
    unpack(release)
    before = contents(name)
    shutil.rmtree(f"pairs/{name}")
    run("generate", "--repaint", "--pairs", name)
    assert contents(name) == before
    run("generate", "--pairs", name, "--k", "8", "--workers", "1")
    after = contents(name)
    assert len(after) > len(before) and all(each in after for each in before)
