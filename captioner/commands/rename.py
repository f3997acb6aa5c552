import shlex

from synth.terminal import output
from synth.terminal.options import with_workspace
from synth.workspace import Workspace


@with_workspace
def command(workspace: Workspace, old: str, new: str) -> None:
    """Rename a taught name, or an object from `synth add`."""
    from captioner.names.roster import rename_name

    renamed = rename_name(workspace, old, new)
    output.say(f"{old} is now {renamed.name}.")
    taught = renamed.source == "teach"
    output.next_step("captioner caption FOLDER" if taught else f"synth generate --novel {shlex.quote(renamed.name)}")
