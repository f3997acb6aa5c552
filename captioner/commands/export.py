from pathlib import Path
from typing import Annotated

from typer import Argument

from captioner.commands.options import RunOption, StepOption
from captioner.training.runs import DEFAULT_RUN
from synth.terminal import output
from synth.terminal.options import with_workspace
from synth.workspace import Workspace


@with_workspace
def command(
    workspace: Workspace,
    out: Annotated[Path, Argument(help="A new or empty folder.")],
    run: RunOption = DEFAULT_RUN,
    step: StepOption = None,
) -> None:
    """Write a trained model with its adapter merged in, for transformers or a server to load."""
    from captioner.training.exporting import export_merged

    prompt = export_merged(workspace, out, run, step)
    output.say(f"Wrote {out}. Ask it, with each photo: {prompt}")
