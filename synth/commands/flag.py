"""`synth flag`."""

import click

from synth import console
from synth.command_line import with_workspace
from synth.pairs.verdicts import REASONS
from synth.workspace import Workspace


@click.command("flag")
@click.argument("pair_ids", metavar="ID...", nargs=-1, required=True)
@click.option("--reason", required=True, metavar="REASON", help=f"One of: {', '.join(REASONS)}.")
@click.option("--reviewer", metavar="NAME", help="Whose verdict it is. Default: $PSNOC_REVIEWER, or your login.")
@with_workspace
def command(workspace: Workspace, pair_ids: tuple[str, ...], reason: str, reviewer: str | None) -> None:
    """Flag pairs, which keeps them out of training and export."""
    workspace.pairs.flag(pair_ids, reason, reviewer)
    console.say(f"Flagged: {len(set(pair_ids)):,}.")
    console.next_step("synth generate --top-up")
