from dataclasses import asdict
from typing import Annotated

from typer import Option

from synth.core.disk import MEGABYTE
from synth.terminal import output
from synth.terminal.options import JsonOption, with_workspace
from synth.workspace import Workspace


@with_workspace
def command(
    workspace: Workspace,
    names: Annotated[list[str] | None, Option("--free", metavar="NAME", help="Delete this, as it is listed.")] = None,
    for_good: Annotated[bool, Option("--for-good", help="Also delete what nothing brings back.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show the space that sets, runs and features take, or free it."""
    from synth.intake.space import free, items_in

    freed = free(workspace.pairs, names, for_good) if names else 0
    items = items_in(workspace.pairs)
    if as_json:
        output.print_json({"freed": freed, "items": [*map(asdict, items)]})
        return
    if names:
        output.say(f"Freed {freed / MEGABYTE:,.1f} MB.")
    output.print_table(
        ["Name", "MB", "Way back"], [[each.name, each.bytes / MEGABYTE, each.way_back or "none"] for each in items]
    )
    output.next_step("synth space --free NAME")
