"""Training a step again never costs the model that it had."""

import json
import shutil
import time

import pytest
from click.testing import CliRunner

import captioner
from captioner.cli import main
from captioner.training import earlier, job
from synth.core.errors import UserError
from synth.jobs import running
from synth.jobs.records import Command, Job

pytestmark = pytest.mark.slow


def contents(workspace, run, step):
    folder = workspace.root / "runs" / run / step
    files = [*folder.glob("model/*"), *folder.glob("record.json"), *folder.glob("*-test.json")]
    return {path.relative_to(folder): path.read_bytes() for path in files}


def runs(workspace):
    return sorted(f"{path.parent.name}:{path.name}" for path in workspace.root.glob("runs/*.earlier-*/*"))


def restart(workspace, seed):
    captioner.train(workspace.overridden({"train": {"seed": seed}}), "step2", device="cpu", restart=True)


def test_new_data_keeps_the_model_and_its_scores_as_a_run_that_captions(trained, capsys):
    scores = captioner.evaluate(trained, device="cpu", java=False)
    before = {step: contents(trained, "default", step) for step in ("step2", "step3-sol2")}
    photo = str(trained.catalog.photos("test")[0].path)
    caption = captioner.Captioner.for_workspace(trained).caption(photo)

    trained.pairs.flag([pair.id for pair in trained.pairs.curated()[:3]], "other")
    captioner.train(trained, device="cpu")

    assert runs(trained) == ["default.earlier-1:step2", "default.earlier-1:step3-sol2"]
    for step, files in before.items():
        assert contents(trained, "default.earlier-1", step) == files != contents(trained, "default", step)
    command = "caption PHOTO --run default.earlier-1 --step step3-sol2"
    assert command in " ".join(capsys.readouterr().err.split())
    words = [*command.replace("PHOTO", photo).split(), "--json", "--workspace", str(trained.root)]
    assert json.loads(CliRunner().invoke(main, words).stdout)[0]["caption"] == caption
    again = captioner.evaluate(trained, run="default.earlier-1", device="cpu", java=False)
    assert again == scores | {"run": "default.earlier-1"}
    with pytest.raises(UserError, match="only keeps earlier models"):
        captioner.train(trained, run="default.earlier-1")


def test_only_the_last_few_are_kept_and_a_repeat_pushes_none_out(trained, monkeypatch):
    monkeypatch.setattr(earlier, "MOST_KEPT", 2)
    models = []
    for seed in (1, 2, 2, 2):
        models.append(contents(trained, "default", "step2"))
        restart(trained, seed)
    assert runs(trained) == ["default.earlier-2:step2", "default.earlier-3:step2"]
    assert [contents(trained, f"default.earlier-{number}", "step2") for number in (2, 3)] == models[1:3]
    assert not (trained.root / "runs/default.earlier-1").exists()


@pytest.mark.parametrize(("owner", "name"), [(shutil, "copy"), (earlier, "put_in_place"), (job, "save_model")])
def test_a_stop_while_it_is_replaced_loses_neither_model(trained, monkeypatch, owner, name):
    def stop(*_):
        raise KeyboardInterrupt

    before = contents(trained, "default", "step2")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, name, stop)
        restart(trained, 1)
    assert before in (contents(trained, run, "step2") for run in ("default", "default.earlier-1"))
    captioner.train(trained.overridden({"train": {"seed": 1}}), "step2", device="cpu")
    assert runs(trained) == ["default.earlier-1:step2"]
    assert contents(trained, "default.earlier-1", "step2") == before != contents(trained, "default", "step2")


def test_a_resumed_restart_keeps_its_saves_and_trains_the_other_steps_anew(trained, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    def resume():
        command, now = commands[-1], time.time()
        stopped = Job(id="1", name="train", command=command, folder=".", pid=0, started=now, updated=now)
        running.resume(trained.root, stopped)
        return CliRunner().invoke(main, commands[-1].arguments)

    words = ("train", "all", "--from=default:step1", "--restart", "--seed=3", f"--workspace={trained.root}")
    commands = [Command(program="captioner", arguments=words)]
    monkeypatch.setattr(running, "start", lambda _root, started, _folder: commands.extend(started))
    with monkeypatch.context() as patch:  # the first was stopped before any save, and this one is after its last
        patch.setattr(job, "_finish", stop)
        assert resume().exit_code != 0
    result = resume()
    assert result.exit_code == 0 and "Resuming default:step2" in result.stderr, result.stderr
    assert runs(trained) == ["default.earlier-1:step2", "default.earlier-1:step3-sol2"]
