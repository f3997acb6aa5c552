"""A trained step as a model folder that needs neither psnoc nor peft."""

import tempfile
from pathlib import Path

import torch

from captioner.families.registry import load_model
from captioner.training.runs import BASE, DEFAULT_RUN, StepFolder
from captioner.training.status import newest_of_line, warn_if_stale
from synth.core import disk
from synth.core.errors import UserError
from synth.workspace import Workspace


def export_merged(workspace: Workspace, out: Path | str, run: str = DEFAULT_RUN, step: str | None = None) -> str:
    """Write the model that `captioner caption` would use, whole or not at all. Returns its prompt."""
    out, folder = Path(out).expanduser().resolve(), StepFolder.named(workspace, run, step)
    if step == BASE:
        raise UserError("The base has no adapter to merge. Choose a trained step.")
    folder.trained()
    folder = folder if step else newest_of_line(folder)
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UserError(f"{out} is in use. Name a new or empty folder.")
    warn_if_stale(folder.model)
    model = load_model(folder.model, torch.device("cpu"), root=workspace.root)
    with disk.writing(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as scratch:
            prompt = model.write_merged(folder.model, workspace.root, unfinished := Path(scratch, "model"))
            if out.exists():
                for file in unfinished.iterdir():
                    file.replace(out / file.name)
            else:
                unfinished.replace(out)
    return prompt
