"""The migration of a step's record."""

import json
import shutil
from pathlib import Path

import pytest

import captioner
import synth
from captioner.families.presets import settings_of
from captioner.training.runs import StepFolder, family_of_run
from captioner.training.specs import spec_for

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("release", ["v1", "v2"])
def test_a_record_holds_a_value_for_each_of_todays_settings(unpack, release):
    """Or the step would take that one from the preset. A new setting needs a migration that gives its old value."""
    unpack(release)
    workspace = synth.Workspace.open()
    paths = list(Path("runs").glob("*/*/record.json"))
    assert len(paths) >= 3
    for path in paths:
        folder = StepFolder(workspace.root, *path.parts[1:3])
        spec, settings = folder.trained().spec, settings_of(workspace, folder.family())
        parent = spec.parent and StepFolder.parse(workspace, spec.parent)
        today = spec_for(workspace.catalog, workspace.pairs, folder.step, settings, {}, parent, None)
        assert today.settings.keys() <= spec.settings.keys()


def test_a_run_needs_none_of_the_flags_that_it_was_trained_with(unpack, capsys):
    unpack("v2")
    settings = Path("psnoc.toml")
    settings.write_text(settings.read_text().partition("[features]")[0])
    for run in ("default", "tuned"):
        captioner.train(synth.Workspace.open(), run=run, device="cpu")
    assert capsys.readouterr().err.count("is up to date") == 6


def test_a_run_with_settings_that_are_gone_trains_on(unpack):
    workspace = synth.Workspace.open(".", unpack("v2")["tuned_with"])
    path = Path("runs/tuned/step3-sol2/record.json")
    stored = json.loads(path.read_bytes())
    gone = {"step3.contrast": 3, "step3.missed_repeats": 2, "step3.label_bonus": 0.7}
    gone |= {"step3.baseline": "greedy", "train.momentum": 0.8}
    stored["recipe"]["settings"] |= gone | {"step3.hint": "missed"}
    path.write_text(json.dumps(stored))
    workspace.pairs.flag([workspace.pairs.curated()[0].id], "other")
    captioner.train(workspace, run="tuned", device="cpu")
    settings = json.loads(path.read_bytes())["spec"]["settings"]
    assert settings["step3.hint"] is True and not settings.keys() & gone


@pytest.mark.parametrize("release", ["v1", "v2"])
def test_a_run_that_has_finished_no_step_keeps_its_family(unpack, release):
    unpack(release)
    Path("psnoc.toml").write_text(Path("psnoc.toml").read_text().partition("[features]")[0])
    shutil.rmtree("runs/default")
    families = [family_of_run(synth.Workspace.open(), run) for run in ("stopped", "new")]
    assert families == ["updown", "vlm"]
