"""The two promises: what a release offered keeps working, and what it stored opens whole. `v1` is commit 876551e."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest
from click.testing import CliRunner

import captioner
import captioner.cli
import synth
import synth.cli
from tests.released import interface

RELEASE = Path(__file__).with_name("v1")
EXPECTED = json.loads((RELEASE / "expected.json").read_bytes())
OFFERED = json.loads((RELEASE / "interface.json").read_bytes())
PHOTOS = [row["file"] for row in EXPECTED["captions"]]


@pytest.fixture
def released(tmp_path, monkeypatch):
    with tarfile.open(RELEASE / "workspace.tar.gz") as archive:
        archive.extractall(tmp_path / "released", filter="data")
    monkeypatch.chdir(tmp_path / "released")
    monkeypatch.setattr("synth.core.hardware.has_fast_bf16", lambda _: False)  # the release ran in fp32
    return synth.Workspace.open()


def printed(program, *arguments):
    result = CliRunner().invoke(program.cli.main, [*arguments, "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout.replace(f"{Path.cwd()}/", ""))


def assert_holds(now, then, place="the result"):
    """Keys may be added, and nothing else may change."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{place} has lost '{key}'"
            assert_holds(now[key], value, f"{place}/{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for number, (one, other) in enumerate(zip(now, then, strict=True)):
            assert_holds(one, other, f"{place}/{number}")
    else:
        assert now == (pytest.approx(then, abs=1e-4) if isinstance(then, float) else then), place


@pytest.mark.parametrize(("name", "then"), OFFERED["calls"].items())
def test_a_call_takes_the_arguments_that_it_took(name, then):
    now = interface.calls()[name]
    positional = [each for each in then if each[1] != "KEYWORD_ONLY"]
    for old in then:
        _, kind, default = next(each for each in now if each[0] == old[0])
        assert kind == old[1] and old[2] in (default, "required")
    assert [each[0] for each in now[: len(positional)]] == [each[0] for each in positional]
    assert all(each in then for each in now if each[2] == "required")


@pytest.mark.parametrize(("name", "then"), OFFERED["commands"].items())
def test_a_command_takes_the_flags_that_it_took(name, then):
    now = interface.commands()[name]
    for flag, old in then.items():
        assert set(old["choices"]) <= set(now[flag]["choices"])
        assert {**now[flag], "choices": None} == {**old, "choices": None}, flag
    assert not [flag for flag in now.keys() - then.keys() if now[flag]["required"]]


def test_the_split_pairs_verdicts_and_edits_open_whole(released):
    assert_holds(printed(synth, "check"), EXPECTED["check"])
    for name, pairs in EXPECTED["pairs"].items():
        assert_holds(printed(synth, "list", "--pairs", name), pairs)
    listed = EXPECTED["pairs"]["clean-0"]
    assert {pair["status"] for pair in listed} == {"unreviewed", "accepted", "flagged"}
    curated = released.pairs.curated()
    assert [pair.id for pair in curated] == [pair["id"] for pair in listed if pair["status"] != "flagged"]
    assert any("A horned melon at a café." in pair.captions for pair in curated)
    assert synth.export_pairs(released, "exported").pairs == len(curated)


def test_generating_again_gives_the_same_pairs(released):
    assert_holds(printed(synth, "generate", "--k", "4", "--workers", "1"), EXPECTED["generate"])
    for name, k, recipe in (("clean-0", 4, "clean"), ("paper-0", 2, "paper")):
        synth.generate(released, k=k, recipe=recipe, workers=1, set_name=f"{name}-anew")
        again = [{**pair, "image": None} for pair in printed(synth, "list")]
        assert_holds(again, [{**pair, "image": None} for pair in EXPECTED["pairs"][name]])


def test_features_and_models_give_the_same_scores(released):
    shards = sorted(Path().glob("features/*/*.npy"))
    assert_holds(printed(captioner, "features"), EXPECTED["features"])
    assert sorted(Path().glob("features/*/*.npy")) == shards
    for run, status in EXPECTED["status"].items():
        assert_holds(printed(captioner, "status", "--run", run), status)
    for step, scores in EXPECTED["scores"].items():
        report = captioner.evaluate(released, step, device="cpu", java=False)
        assert set(scores["signature"].split("|")[1:]) <= set(report["signature"].split("|"))
        assert_holds(report, {key: value for key, value in scores.items() if key != "signature"})


def test_a_model_gives_the_same_captions(released, tmp_path):
    assert_holds(printed(captioner, "caption", *PHOTOS, "--device", "cpu"), EXPECTED["captions"])
    alone = captioner.Captioner(shutil.copytree("runs/default/step3-sol2/model", tmp_path / "model"), "cpu")
    assert alone.caption_all(PHOTOS, must="horned melon") == [row["caption"] for row in EXPECTED["constrained"]]


def test_training_goes_on_from_it(released, capsys):
    captioner.train(released, device="cpu")
    assert capsys.readouterr().err.count("is up to date") == 3

    resumed = captioner.train(released, "step3", run="stopped", start_from="default:step2", device="cpu")
    assert "Resuming stopped:step3-sol2 after iteration 6" in capsys.readouterr().err
    assert captioner.Captioner(resumed, "cpu").caption_all(PHOTOS) == [row["caption"] for row in EXPECTED["captions"]]

    released.pairs.flag([released.pairs.curated()[0].id], "other")
    assert [step.state for step in captioner.run_status(released, "default")[0]] == ["done", "stale", "stale"]
    captioner.train(released, device="cpu")
    assert [step.state for step in captioner.run_status(released, "default")[0]] == ["done"] * 3
