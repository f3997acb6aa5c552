from typing import Annotated

from typer import Argument

from synth.terminal import output
from synth.terminal.options import ReviewerOption, with_workspace
from synth.workspace import Workspace


@with_workspace
def command(
    workspace: Workspace, pair_ids: Annotated[list[str], Argument(metavar="ID...")], reviewer: ReviewerOption = None
) -> None:
    """Accept pairs, also ones that were flagged."""
    workspace.pairs.accept(pair_ids, reviewer)
    output.say(f"Accepted: {len(set(pair_ids)):,}.")
    output.next_step("captioner train step2")
