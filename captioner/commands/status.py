from dataclasses import asdict

import click

from captioner.options import run_option
from captioner.status import run_status
from synth import console
from synth.command_line import json_option, with_workspace
from synth.workspace import Workspace


@click.command("status")
@run_option
@json_option
@with_workspace
def command(workspace: Workspace, run: str, as_json: bool) -> None:
    """Show what is done, what is stale, and the next command."""
    statuses, next_command = run_status(workspace, run)
    runs = sorted(path.name for path in workspace.root.glob("runs/*") if path.is_dir())
    if as_json:
        console.print_json({"run": run, "steps": [*map(asdict, statuses)], "next": next_command, "runs": runs})
    else:
        console.print_table(
            ["Step", "State", ""], [[s.step, s.state, s.detail or ""] for s in statuses], f"Run '{run}'"
        )
        if others := [name for name in runs if name != run]:
            console.say(f"Other runs: {', '.join(others)}")
    console.next_step(next_command)
