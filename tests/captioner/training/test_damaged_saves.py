"""A damaged save costs the iterations since the one before it, and no more."""

import shutil

import pytest

import captioner
from captioner.training import job, loop
from captioner.training.runs import StepFolder
from synth import Workspace

pytestmark = pytest.mark.slow

DAMAGE = {
    "empty": lambda data: b"",
    "truncated": lambda data: data[: len(data) // 2],
    "garbage in the weights": lambda data: data[:-5000] + b"\x01" * 64 + data[-4936:],
    "garbage in the header": lambda data: data[:40] + b"\xff" * 64 + data[104:],
    "one wrong digit": lambda data: data.replace(b'iteration\\":8', b'iteration\\":9', 1),
}


def train(workspace):
    captioner.train(workspace, "step2", run="stopped", start_from="default:step1", device="cpu")


def stop_at(workspace, owner, name, count):
    real, calls = getattr(owner, name), []

    def stopping(*arguments):
        calls.append(1)
        if len(calls) == count:
            raise KeyboardInterrupt
        return real(*arguments)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, name, stopping)
        train(workspace)


def damage(workspace, name, how="garbage in the weights"):
    path = StepFolder(workspace.root, "stopped", "step2").unfinished / name
    damaged = DAMAGE[how](path.read_bytes())
    assert damaged != path.read_bytes()
    path.write_bytes(damaged)


def finish(workspace, capsys):
    """What it says. It must end with the weights of an unbroken run."""
    capsys.readouterr()
    train(workspace)
    resumed, unbroken = (StepFolder(workspace.root, run, "step2").trained() for run in ("stopped", "default"))
    assert resumed.weights == unbroken.weights
    return " ".join(capsys.readouterr().err.split())


@pytest.fixture(scope="module")
def stopped_once(trained_once, tmp_path_factory):
    """In iteration 10 of 12, with saves after 4 and 8."""
    workspace = Workspace.open(shutil.copytree(trained_once.root, tmp_path_factory.mktemp("stopped") / "workspace"))
    stop_at(workspace, loop, "update", 10)
    return workspace


@pytest.fixture
def stopped(stopped_once, tmp_path):
    return Workspace.open(shutil.copytree(stopped_once.root, tmp_path / "workspace"))


@pytest.mark.parametrize("how", DAMAGE)
def test_the_save_before_a_damaged_one_is_used(stopped, capsys, how):
    damage(stopped, "state.safetensors", how)
    said = finish(stopped, capsys)
    assert "state.safetensors is damaged" in said and "iterations after 4 are lost" in said
    assert "Resuming stopped:step2 after iteration 4" in said


def test_a_damaged_save_never_replaces_the_good_one(stopped, capsys):
    damage(stopped, "state.safetensors")
    stop_at(stopped, loop, "update", 6)
    damage(stopped, "state.safetensors")
    assert "Resuming stopped:step2 after iteration 4" in finish(stopped, capsys)


def test_with_no_whole_save_the_step_starts_anew_and_says_so(stopped, capsys):
    for name in ("state.safetensors", "state-before.safetensors"):
        damage(stopped, name)
    said = finish(stopped, capsys)
    assert "all the step's progress is lost" in said and "Resuming" not in said


def test_a_damaged_checkpoint_is_trained_again(stopped, capsys):
    stop_at(stopped, job, "_finish", 1)
    damage(stopped, "iteration-12.safetensors")
    said = finish(stopped, capsys)
    assert "iteration-12.safetensors is damaged" in said and "Resuming stopped:step2 after iteration 8" in said


def test_a_damaged_checkpoint_that_both_saves_need_is_passed_over(trained, capsys, monkeypatch):
    monkeypatch.setattr("captioner.training.selection.CIDER_TOLERANCE", float("inf"))
    workspace = trained.overridden({"step2": {"validations": 3}})
    stop_at(workspace, loop, "update", 10)
    damage(workspace, "iteration-4.safetensors")
    train(workspace)
    said = " ".join(capsys.readouterr().err.split())
    assert "iteration-4.safetensors is damaged" in said and "Resuming stopped:step2 after iteration 8" in said
    assert [each.iteration for each in StepFolder(workspace.root, "stopped", "step2").trained().validations] == [8, 12]


def test_a_damaged_restart_leaves_the_trained_step_done(trained):
    folder = StepFolder(trained.root, "default", "step2")
    folder.unfinished.mkdir()
    (folder.unfinished / "state.safetensors").touch()
    captioner.train(trained, device="cpu")
    assert [step.state for step in captioner.run_status(trained, "default")[0]] == ["done"] * 3
