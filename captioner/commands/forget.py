from typing import Annotated

from typer import Option

from synth.terminal import output
from synth.terminal.options import with_workspace
from synth.workspace import Workspace


@with_workspace
def command(
    workspace: Workspace,
    name: str,
    photo: Annotated[str | None, Option(metavar="FILE", help="Forget only this one of its photos.")] = None,
) -> None:
    """Forget a taught name, or an object from `synth add`. Your own photos are untouched."""
    from captioner.names.roster import forget_name, forget_photo

    if photo is not None:
        forget_photo(workspace, name, photo)
        output.say(f"Forgot {photo} of {name}.")
        output.next_step("captioner caption FOLDER")
        return
    forgotten = forget_name(workspace, name)
    output.say(f"Forgot {forgotten.name}.")
    output.next_step("captioner names" if forgotten.source == "teach" else "captioner status")
