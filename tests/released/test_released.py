"""What earlier releases stored opens whole, through commands and public calls."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import captioner
import captioner.cli
import synth
import synth.cli

pytestmark = pytest.mark.slow
QUICKLY = ("--set", "captioning.model=tiny", "--device", "cpu")  # the names do not depend on what writes the captions
both = pytest.mark.parametrize("release", ["v1", "v2"])


def run(program, *arguments):
    return CliRunner().invoke(program.cli.main, arguments, catch_exceptions=False)


def printed(program, *arguments):
    result = run(program, *arguments, "--json")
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


def files_of(rows):
    return [row["file"] for row in rows]


def states(name="default"):
    return [step.state for step in captioner.run_status(synth.Workspace.open(), name)[0]]


def without_names():
    """Then no model but the trained one is loaded."""
    shutil.rmtree("taught", ignore_errors=True)


@both
def test_the_split_pairs_verdicts_and_edits_open_whole(unpack, release):
    expected = unpack(release)
    assert_holds(printed(synth, "check"), expected["check"])
    for name, pairs in expected["pairs"].items():
        assert_holds(printed(synth, "list", "--pairs", name), pairs)
    listed, workspace = expected["pairs"]["clean-0"], synth.Workspace.open()
    assert {pair["status"] for pair in listed} == {"unreviewed", "accepted", "flagged"}
    curated = workspace.pairs.curated()
    assert [pair.id for pair in curated] == [pair["id"] for pair in listed if pair["status"] != "flagged"]
    assert any(caption.endswith("at a café.") for pair in curated for caption in pair.captions)
    assert synth.export_pairs(workspace, "exported").pairs == len(curated)


@pytest.mark.parametrize(("release", "k"), [("v1", "4"), ("v2", "6")])
def test_generating_again_loses_no_reviewed_pair(unpack, release, k):
    reviewed = [pair for pair in unpack(release)["pairs"]["clean-0"] if pair["status"] != "unreviewed"]
    run(synth, "generate", "--k", k, "--workers", "1")  # it may refuse to extend a set of an old recipe
    now = {pair["id"]: pair for pair in printed(synth, "list", "--pairs", "clean-0")}
    assert_holds([now.get(pair["id"], {}) for pair in reviewed], reviewed)
    assert all(Path(pair["image"]).is_file() for pair in reviewed)


@both
def test_features_and_models_give_the_same_scores(unpack, release):
    expected, shards = unpack(release), sorted(Path().glob("features/*/*.npy"))
    for name, status in expected["status"].items():
        assert_holds(printed(captioner, "status", "--run", name), status)
    for name, steps in expected["scores"].items():
        for step, scores in steps.items():
            report = captioner.evaluate(synth.Workspace.open(), step, run=name, device="cpu", java=False)
            assert set(scores["signature"].split("|")[1:]) <= set(report["signature"].split("|"))
            assert_holds(report, {key: value for key, value in scores.items() if key != "signature"})
    assert sorted(Path().glob("features/*/*.npy")) == shards


@both
def test_models_give_the_same_captions(unpack, release):
    expected = unpack(release)
    without_names()
    for name, rows in expected["captions"].items():
        assert_holds(printed(captioner, "caption", *files_of(rows), "--run", name, "--device", "cpu"), rows)


def test_a_copied_model_says_what_it_must(unpack, tmp_path):
    rows = unpack("v1")["constrained"]
    alone = captioner.Captioner(shutil.copytree("runs/default/step3-sol2/model", tmp_path / "model"), "cpu")
    assert alone.caption_all(files_of(rows), must="horned melon") == [row["caption"] for row in rows]


@both
def test_training_goes_on_from_it(unpack, release, capsys):
    rows, workspace = unpack(release)["captions"]["default"], synth.Workspace.open()
    captioner.train(workspace, device="cpu")
    assert capsys.readouterr().err.count("is up to date") == 3

    resumed = captioner.train(workspace, "step3", run="stopped", start_from="default:step2", device="cpu")
    assert "Resuming stopped:step3-sol2 after iteration 6" in capsys.readouterr().err
    assert captioner.Captioner(resumed, "cpu").caption_all(files_of(rows)) == [row["caption"] for row in rows]

    workspace.pairs.flag([workspace.pairs.curated()[0].id], "other")
    assert states() == ["done", "stale", "stale"]
    captioner.train(workspace, device="cpu")
    assert states() == ["done"] * 3


def test_an_adapter_trains_on(unpack, capsys):
    workspace = synth.Workspace.open(".", unpack("v2")["tuned_with"])
    captioner.train(workspace, run="tuned", device="cpu")
    assert capsys.readouterr().err.count("is up to date") == 3
    workspace.pairs.flag([workspace.pairs.curated()[0].id], "other")
    captioner.train(workspace, run="tuned", device="cpu")
    assert states("tuned") == ["done"] * 3


def test_names_are_known_and_recognised_as_before(unpack):
    expected = unpack("v2")
    for now, then in zip(printed(captioner, "names"), expected["names"], strict=True):
        assert_holds(now, {key: value for key, value in then.items() if key != "examples"})
        roles = [sorted((each["role"], each["file"]) for each in name["examples"]) for name in (now, then)]
        assert roles[0] == roles[1]
        assert all(Path(each["crop"]).is_file() for each in now["examples"])
    assert {each["role"] for name in expected["names"] for each in name["examples"]} == {"photo", "not", "look-alike"}
    names = {row["file"]: row["names"] for row in printed(captioner, "caption", "album", *QUICKLY)}
    assert names == {row["file"]: row["names"] for row in expected["album"]}
    assert (names["album/bolt.jpg"], names["album/other-robot.jpg"]) == (["Bolt"], [])


def table():
    with Path("album/captions.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len(set(files_of(rows)))
    return {row["file"]: row["caption"] for row in rows}


def text_files():
    found = Path("album").rglob("*.txt")
    return {path.relative_to("album").with_suffix(".jpg").as_posix(): path.read_text().strip() for path in found}


def test_the_users_edits_stay_and_a_rename_reaches_the_other_captions(unpack):
    """After an upgrade, psnoc may write its own captions once more."""
    unpack("v2")
    outputs = {table: ["--out", "album/captions.csv"], text_files: ["--txt"]}
    before = {read: read() for read in outputs}
    assert all("Bolt" in captions[file] for captions in before.values() for file in ("bolt.jpg", "bolt-edited.jpg"))
    captioner.rename_name(synth.Workspace.open(), "Bolt", "Rivet")
    for read, flags in outputs.items():
        assert printed(captioner, "caption", "album", *flags, *QUICKLY)["kept"] == 1
        now = read()
        assert now.keys() == before[read].keys()
        assert now["bolt-edited.jpg"] == before[read]["bolt-edited.jpg"]
        assert "Rivet" in now["bolt.jpg"] and "Bolt" not in now["bolt.jpg"]
        assert "Pip" in now["trip/pip.jpg"]
