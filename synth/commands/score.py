"""`synth score`"""

import click

from synth import console
from synth.command_line import device_option, pairs_option, with_workspace
from synth.workspace import Workspace


@click.command()
@pairs_option
@device_option
@with_workspace
def command(workspace: Workspace, set_name: str | None, device: str | None) -> None:
    """Add a vision-language model's opinion to each pair's noise score."""
    from synth.quality.agreement import score_pairs

    result = score_pairs(workspace, set_name, device)
    for message in result.unreadable:
        console.warn(f"Left out: {message}")
    console.say(f"Scored {result.scored:,} pairs; {result.already_scored:,} had been scored before.")
    console.next_step("synth generate" if result.unreadable else "synth review")
