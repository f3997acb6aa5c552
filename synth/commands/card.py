from pathlib import Path
from typing import Annotated

from typer import Option

from synth.terminal import output
from synth.terminal.options import (
    PairsOption,
    with_workspace,
)
from synth.workspace import Workspace


@with_workspace
def command(
    workspace: Workspace,
    out: Annotated[Path | None, Option(file_okay=False, help="Default: data_cards/ in the workspace.")] = None,
    set_name: PairsOption = None,
) -> None:
    """Write the data card of a set of pairs: SET.md and its pictures."""
    from synth.publishing.card import write_card

    output.say(f"Wrote {write_card(workspace, out, set_name)}")
    output.next_step("synth export OUT")
