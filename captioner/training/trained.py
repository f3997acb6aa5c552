"""Which of a workspace's models captions."""

from pathlib import Path
from typing import Any

from captioner.settings import PRETRAINED_FAMILY
from captioner.training.runs import BASE, DEFAULT_RUN, StepFolder
from captioner.training.status import newest_of_line
from synth.core import events
from synth.core.errors import Remedy
from synth.core.layering import merged
from synth.workspace import Workspace


def trained_model(workspace: Workspace, run: str, step: str | None) -> Path | None:
    """The folder of the step's model, or without a step the run's newest. None stands for the pretrained base."""
    if step == BASE:
        return None
    trained = StepFolder.named(workspace, run, step)
    if step is None and run == DEFAULT_RUN and not trained.record():
        if workspace.has_data:
            events.note("No step is trained yet, so the pretrained model captions.")
        return None
    trained.trained()
    if step is None and (newest := newest_of_line(trained)) != trained:
        events.warn(
            f"{newest} captions, since it was trained after {trained}.",
            Remedy(f"For that, pass --step {trained.step}.", "train"),
        )
        return newest.model
    return trained.model


def base_overrides(workspace: Workspace, run: str) -> dict[str, Any]:
    """Overrides that name the base that the run's step I was, or would be, tuned from. `--set` wins over them."""
    record = StepFolder(workspace.root, run, "step1").record()
    prefix, flat = f"{PRETRAINED_FAMILY}.", record.spec.settings if record else {}
    table = {key.removeprefix(prefix): value for key, value in flat.items() if key.startswith(prefix)}
    if not table and workspace.has_data:
        from captioner.families.presets import settings_of  # imports torch

        table = {"model": settings_of(workspace, PRETRAINED_FAMILY).vlm.model}
    return merged({PRETRAINED_FAMILY: table}, workspace.overrides)
