from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from captioner.commands.options import RunOption, StepOption
from captioner.runs import DEFAULT_RUN, StepFolder
from synth.terminal import output
from synth.terminal.options import (
    DeviceOption,
    JsonOption,
    with_workspace_opener,
)
from synth.workspace import Workspace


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
    """Caption photos."""
    workspace = Workspace.open(folder, overrides) if model is None or folder or overrides else None
    if model is None:
        assert workspace is not None
        trained = StepFolder.named(workspace, run, step)
        trained.trained()
        model = trained.model

    from captioner.inference import Captioner

    captions = list(
        zip(photos, Captioner(model, device, workspace=workspace).caption_all(photos, must or ()), strict=True)
    )
    if as_json:
        output.print_json([{"file": photo, "caption": caption} for photo, caption in captions])
    else:
        for photo, caption in captions:
            output.say(f"{photo}: {caption}")
    output.next_step(f"copy {model} anywhere, and run `captioner caption PHOTO --model DIR`")
