from dataclasses import asdict

from captioner.commands.options import RunOption
from captioner.training.runs import DEFAULT_RUN, family_of_run
from captioner.training.status import run_status
from synth.core import events
from synth.review.card_states import stale_cards
from synth.terminal import output
from synth.terminal.options import JsonOption, with_workspace
from synth.workspace import Workspace


@with_workspace
def command(workspace: Workspace, run: RunOption = DEFAULT_RUN, as_json: JsonOption = False) -> None:
    """Show what is done, what is stale, and the next command."""
    statuses, next_command = run_status(workspace, run)
    runs = sorted(path.name for path in workspace.root.glob("runs/*") if path.is_dir())
    family = family_of_run(workspace, run)
    if as_json:
        steps = [*map(asdict, statuses)]
        output.print_json({"run": run, "family": family, "steps": steps, "next": next_command, "runs": runs})
    else:
        rows = [[status.step, status.state, status.detail or ""] for status in statuses]
        output.print_table(["Step", "State", ""], rows, f"Run '{run}' ({family})")
        if others := [name for name in runs if name != run]:
            output.say(f"Other runs: {', '.join(others)}")
    for message in stale_cards(workspace.pairs):
        events.warn(message)
    output.next_step(next_command)
