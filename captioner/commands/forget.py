from synth.terminal import output
from synth.terminal.options import with_workspace
from synth.workspace import Workspace


@with_workspace
def command(workspace: Workspace, name: str) -> None:
    """Forget a taught name, or an object from `synth add`. Your own photos are untouched."""
    from captioner.teaching.roster import forget_name

    forgotten = forget_name(workspace, name)
    output.say(f"Forgot {forgotten.name}.")
    output.next_step("captioner names" if forgotten.source == "teach" else "captioner status")
