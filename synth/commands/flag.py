from typing import Annotated

from typer import Argument, Option

from synth.pairs.verdicts import REASONS
from synth.terminal import output
from synth.terminal.options import ReviewerOption, with_workspace
from synth.workspace import Workspace


@with_workspace
def command(
    workspace: Workspace,
    pair_ids: Annotated[list[str], Argument(metavar="ID...")],
    reason: Annotated[str, Option(help=f"One of: {', '.join(REASONS)}.")],
    reviewer: ReviewerOption = None,
) -> None:
    """Flag pairs, which keeps them out of training and export."""
    workspace.pairs.flag(pair_ids, reason, reviewer)
    output.say(f"Flagged: {len(set(pair_ids)):,}.")
    output.next_step("synth generate --top-up")
