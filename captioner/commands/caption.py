from pathlib import Path
from typing import Any

import click

from captioner.options import run_option, step_option
from captioner.runs import StepFolder
from synth import console
from synth.command_line import device_option, json_option, with_workspace_opener
from synth.workspace import Workspace


@click.command("caption")
@click.argument("photos", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False))
@click.option("--must", multiple=True, metavar="WORDS", help="An object or phrase to name. Repeat it for more.")
@click.option("--model", type=click.Path(path_type=Path), metavar="DIR", help="A model's folder; needs no workspace.")
@step_option
@run_option
@device_option
@json_option
@with_workspace_opener
def command(
    folder: Path | None,
    overrides: dict[str, Any],
    photos: tuple[str, ...],
    must: tuple[str, ...],
    model: Path | None,
    step: str | None,
    run: str,
    device: str | None,
    as_json: bool,
) -> None:
    """Caption photos."""
    workspace = Workspace.open(folder, overrides) if model is None or folder or overrides else None
    if model is None:
        assert workspace is not None
        trained = StepFolder.named(workspace, run, step)
        trained.trained()
        model = trained.model

    from captioner.inference import Captioner

    captions = list(zip(photos, Captioner(model, device, workspace=workspace).caption_all(photos, must), strict=True))
    if as_json:
        console.print_json([{"file": photo, "caption": caption} for photo, caption in captions])
    else:
        for photo, caption in captions:
            console.say(f"{photo}: {caption}")
    console.next_step(f"copy {model} anywhere, and run `captioner caption PHOTO --model DIR`")
