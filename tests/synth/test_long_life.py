"""A workspace after power cuts, growth and years of use."""

import json
import os

import pytest
from click.testing import CliRunner

import synth
from synth.cli import main
from synth.core import atomic
from synth.core.errors import UserError


def run(workspace, *arguments, status=0):
    result = CliRunner().invoke(main, [*arguments, "--workspace", str(workspace.root)], catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


@pytest.fixture
def made(workspace):
    synth.generate(workspace, k=3, recipe="paper", workers=1)
    return workspace


def test_bytes_reach_the_disk_before_the_rename_and_the_rename_after_it(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(
        os, "fsync", lambda descriptor: synced.append((os.fstat(descriptor).st_ino, (tmp_path / "a").exists()))
    )
    atomic.write_bytes(tmp_path / "a", b"x")
    assert synced == [((tmp_path / "a").stat().st_ino, False), (tmp_path.stat().st_ino, True)]


def test_more_pairs_than_fit_are_refused_at_once(workspace):
    with pytest.raises(
        UserError, match=r"Making 2,000,000,000 pairs needs [\d,]+ MB, and the disk .* has [\d,]+ MB free"
    ):
        synth.generate(workspace, k=10**9)
    assert workspace.pairs.sets() == []


def test_the_preset_is_chosen_once(drawn_data, tmp_path, monkeypatch):
    synth.init_workspace(tmp_path, drawn_data.coco, drawn_data.splits, drawn_data.novel)
    monkeypatch.setattr("synth.settings.PAIRED_PHOTOS_FOR_LARGE_PRESET", 1)
    assert synth.init_workspace(tmp_path).preset == "small"


def test_space_is_shown_and_freed_and_a_set_comes_back(made):
    (made.root / "runs/old").mkdir(parents=True)
    (made.root / "runs/old/weights").write_bytes(bytes(1000))
    pictures = {path: path.read_bytes() for path in made.root.glob("pairs/paper-0/*.jpg")}
    made.pairs.flag([next(made.pairs.pairs()).pair.id], "other")
    before = list(made.pairs.pairs())
    sizes = {item["name"]: item["bytes"] for item in json.loads(run(made, "space", "--json").stdout)["items"]}
    assert (sizes["runs/old"], sizes["pairs/paper-0"]) == (1000, sum(map(len, pictures.values())))

    assert "--for-good" in run(made, "space", "--free", "pairs/paper-0", "--free", "runs/old", status=1).stderr
    assert "not among" in run(made, "space", "--free", "pairs/../psnoc.toml", status=1).stderr
    assert all(path.exists() for path in pictures)
    run(made, "space", "--free", "pairs/paper-0/", "--free", "runs/old", "--for-good")
    assert list(made.root.glob("runs/*")) == list(made.root.glob("pairs/*/*")) == []
    run(made, "generate", "--repaint")
    assert ({path: path.read_bytes() for path in pictures}, list(made.pairs.pairs())) == (pictures, before)


def test_a_card_that_verdicts_have_overtaken_is_named(made):
    run(made, "card")
    assert synth.check_workspace(made).problems == []
    made.pairs.flag([next(made.pairs.pairs()).pair.id], "other")
    assert "paper-0.md is stale" in synth.check_workspace(made).problems[0].message
