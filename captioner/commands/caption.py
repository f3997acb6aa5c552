from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from captioner.commands.options import RunOption, StepOption
from captioner.runs import BASE, DEFAULT_RUN, StepFolder
from synth.core import events
from synth.terminal import output
from synth.terminal.options import (
    DeviceOption,
    JsonOption,
    with_workspace_opener,
)
from synth.workspace import Workspace, nearest_root


@with_workspace_opener
def command(
    folder: Path | None,
    overrides: dict[str, Any],
    photos: Annotated[list[Any], Argument(exists=True, dir_okay=False, path_type=str)],
    must: Annotated[list[str] | None, Option(help="An object or phrase to name. Repeat it for more.")] = None,
    model: Annotated[Path | None, Option(metavar="DIR", help="A model's folder; needs no workspace.")] = None,
    step: StepOption = None,
    run: RunOption = DEFAULT_RUN,
    device: DeviceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Caption photos. Outside a workspace, and without --model, the pretrained base model does it."""
    names_a_run = model is None and (step not in (None, BASE) or run != DEFAULT_RUN)
    in_workspace = folder or names_a_run or (nearest_root() and (model is None or overrides))
    workspace = Workspace.open(folder, overrides) if in_workspace else None
    if workspace and model is None and step != BASE:
        trained = StepFolder.named(workspace, run, step)
        if step is None and not trained.record():
            events.note("Add --step base to caption with the pretrained model, which needs no training.")
        trained.trained()
        model = trained.model

    from captioner.inference import Captioner

    captioner = Captioner(model, device, workspace=workspace, overrides=overrides)
    captions = list(zip(photos, captioner.caption_all(photos, must or ()), strict=True))
    if as_json:
        output.print_json([{"file": photo, "caption": caption} for photo, caption in captions])
    else:
        for photo, caption in captions:
            output.say(f"{photo}: {caption}")
    if model is None:
        output.next_step("captioner train all --family vlm" if workspace else "synth init --coco DIR, to train it")
    else:
        output.next_step(f"copy {model} anywhere, and run `captioner caption PHOTO --model DIR`")
