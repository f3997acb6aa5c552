"""`synth accept`."""

import click

from synth import console
from synth.command_line import with_workspace
from synth.workspace import Workspace


@click.command("accept")
@click.argument("pair_ids", metavar="ID...", nargs=-1, required=True)
@click.option("--reviewer", metavar="NAME", help="Whose verdict it is. Default: $PSNOC_REVIEWER, or your login.")
@with_workspace
def command(workspace: Workspace, pair_ids: tuple[str, ...], reviewer: str | None) -> None:
    """Accept pairs, also ones that were flagged."""
    workspace.pairs.accept(pair_ids, reviewer)
    console.say(f"Accepted: {len(set(pair_ids)):,}.")
    console.next_step("captioner train step2")
