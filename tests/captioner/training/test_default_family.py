"""Which family a run gets, and which batches a device."""

import pytest
import torch

from captioner.families.presets import for_device, settings_of
from captioner.training.runs import StepFolder, family_of_run
from synth import Workspace


@pytest.mark.parametrize(
    ("in_file", "flags", "family"),
    [
        ("", {}, "vlm"),
        ("", {"preset": "paper"}, "updown"),
        ("", {"preset": "paper", "train": {"family": "vlm"}}, "vlm"),
        ("", {"train": {"family": "updown"}}, "updown"),
        ("[features]\nextractor = 'imported'", {}, "updown"),
        ("[features]\ngrid = 2", {"vlm": {"rank": 4}}, "vlm"),
        ("[features]\ngrid = 2\n[vlm]\nrank = 4", {}, "vlm"),
        ("[vlm]\nrank = 4", {"preset": "paper"}, "updown"),
    ],
)
def test_a_new_run_is_pretrained_unless_the_settings_ask_for_the_papers_model(workspace, in_file, flags, family):
    with (workspace.root / "psnoc.toml").open("a") as file:
        file.write(f"\n{in_file}\n")
    workspace = Workspace.open(workspace.root, flags)
    assert family_of_run(workspace, "default") == settings_of(workspace).train.family == family


def test_a_run_keeps_its_family_and_a_new_one_follows_the_default_run(workspace):
    StepFolder(workspace.root, "paper", "step1").note_family("updown")
    assert [family_of_run(workspace, run) for run in ("paper", "default")] == ["updown", "vlm"]
    StepFolder(workspace.root, "default", "step1").note_family("updown")
    StepFolder(workspace.root, "tuned", "step1").note_family("vlm")
    assert family_of_run(workspace, "new") == "updown"
    assert family_of_run(workspace.overridden({"preset": "paper"}), "tuned") == "vlm"


def test_a_presets_batches_are_for_a_cpu_and_the_users_for_any_device(workspace):
    workspace = workspace.overridden({"preset": "small", "batches": {"decode": 7}})
    on_cpu, on_cuda = (
        for_device(settings_of(workspace), torch.device(kind), workspace.user_settings).batches
        for kind in ("cpu", "cuda")
    )
    assert (on_cpu.decode, on_cpu.gradient, on_cuda.decode, on_cuda.gradient) == (7, 2, 7, None)
