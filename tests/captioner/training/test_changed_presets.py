"""A step keeps the values that it began with when a release changes the preset."""

import pytest

import captioner
from captioner.families import presets
from captioner.training import loop
from captioner.training.runs import StepFolder
from synth.core.errors import UserError
from synth.core.layering import merged

pytestmark = pytest.mark.slow


@pytest.fixture
def change_preset(monkeypatch):
    real = presets.presets_of
    changes = {"step2": {"rate": 0.0001}, "model": {"dropout": 0.4}, "decoding": {"beam": 1}}
    return lambda: monkeypatch.setattr(presets, "presets_of", lambda family: merged(real(family), {"demo": changes}))


def record(workspace, run="default"):
    return StepFolder(workspace.root, run, "step2").trained()


def test_a_trained_run_stays_and_trains_on_with_its_own_values(trained, change_preset, capsys):
    before = record(trained)
    change_preset()
    captioner.train(trained, device="cpu")
    said = " ".join(capsys.readouterr().err.split())
    assert said.count("is up to date") == 3
    assert "default:step2 keeps its own values of decoding.beam, step2.rate" in said

    flagged = [trained.pairs.curated()[0].id]
    trained.pairs.flag(flagged, "other")
    captioner.train(trained, "step2", device="cpu")
    assert record(trained).weights != before.weights
    trained.pairs.accept(flagged)
    captioner.train(trained, "step2", device="cpu")
    assert record(trained) == before

    captioner.train(trained, "step2", device="cpu", restart=True)
    assert record(trained).spec.settings["step2.rate"] == 0.0001


def test_a_stopped_step_resumes_with_its_own_values(trained, change_preset, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "validate", stop)
        captioner.train(trained, "step2", run="stopped", start_from="default:step1", device="cpu")
    change_preset()
    captioner.train(trained, "step2", run="stopped", start_from="default:step1", device="cpu")
    assert record(trained, "stopped").weights == record(trained).weights


def test_what_the_user_changes_is_still_refused(trained, change_preset):
    captioner.train(trained.overridden({"train": {"warmup": 3}}), "step2", device="cpu", restart=True)
    change_preset()
    with pytest.raises(UserError, match=r"\(train.warmup was 3, now 10\)"):
        captioner.train(trained, "step2", device="cpu")
    with pytest.raises(UserError, match=r"\(decoding.beam was 3, now 2\)"):
        captioner.train(trained.overridden({"decoding": {"beam": 2}}), "step1", device="cpu")
    with pytest.raises(UserError, match=r"train.warmup was 10, now 20"):
        captioner.train(trained.overridden({"preset": "small"}), "step1", device="cpu")
