"""Options that several `captioner` commands take."""

import os

import click

from captioner.runs import DEFAULT_RUN
from synth import console

run_option = click.option("--run", default=DEFAULT_RUN, show_default=True, metavar="NAME", help="The run.")
step_option = click.option(
    "--step", metavar="STEP", help="step1, step2, step3, or a variant such as step3-xe. Default: the furthest trained."
)


def speak_only_as_leader() -> bool:
    """Under torchrun every process runs the command, and one speaks for all. Returns whether this is that one."""
    leader = int(os.environ.get("RANK", 0)) == 0
    console.stdout.quiet = console.stderr.quiet = not leader
    return leader
