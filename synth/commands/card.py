"""`synth card`"""

from pathlib import Path

import click

from synth import console
from synth.command_line import pairs_option, with_workspace
from synth.workspace import Workspace


@click.command()
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for SET.md and its pictures. Default: data_cards/ in the workspace.",
)
@pairs_option
@with_workspace
def command(workspace: Workspace, out: Path | None, set_name: str | None) -> None:
    """Write the data card of a set of pairs."""
    from synth.publishing.card import write_card

    console.say(f"Wrote {write_card(workspace, out, set_name)}")
    console.next_step("synth export OUT")
