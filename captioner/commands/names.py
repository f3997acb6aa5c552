from dataclasses import asdict
from pathlib import Path
from typing import Any

from synth.terminal import output
from synth.terminal.options import JsonOption, with_workspace_opener
from synth.workspace import Workspace, nearest_root


@with_workspace_opener
def command(folder: Path | None, overrides: dict[str, Any], as_json: JsonOption = False) -> None:
    """List the taught names, and the objects from `synth add`."""
    from captioner.names.roster import examples_of, list_names

    names = list_names(Workspace.open(folder, overrides)) if folder or nearest_root() else []
    if as_json:
        examples = examples_of(Workspace.open(folder)) if names else {}
        output.print_json([asdict(n) | {"examples": examples[n.name] if n.source == "teach" else []} for n in names])
    elif names:
        command_of = {"teach": "captioner teach", "add": "synth add"}
        rows = ([each.name, each.kind, each.photos, command_of[each.source]] for each in names)
        output.print_table(["Name", "Kind", "Photos", "From"], rows)
    else:
        output.say("No name has been taught here.")
    output.next_step("captioner caption FOLDER" if names else "captioner teach NAME --photos DIR")
