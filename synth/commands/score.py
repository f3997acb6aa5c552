from synth.core import events
from synth.terminal import output
from synth.terminal.options import DeviceOption, PairsOption, with_workspace
from synth.workspace import Workspace


@with_workspace
def command(workspace: Workspace, set_name: PairsOption = None, device: DeviceOption = None) -> None:
    """Add a vision-language model's opinion to each pair's noise score."""
    from synth.quality.agreement import score_pairs

    result = score_pairs(workspace, set_name, device)
    for message in result.unreadable:
        events.warn(f"Left out: {message}")
    output.say(f"Scored {result.scored:,} pairs; {result.already_scored:,} had been scored before.")
    output.next_step("synth generate" if result.unreadable else "synth review")
