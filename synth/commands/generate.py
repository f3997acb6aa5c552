"""`synth generate`"""

from typing import Any, get_args

import click

from synth import console
from synth.command_line import json_option, with_workspace
from synth.errors import UserError
from synth.settings import Licenses, Recipe
from synth.workspace import Workspace

COLUMNS = {
    "Pairs": "pairs",
    "Flagged": "flagged",
    "Hosts": "hosts_used",
    "Most uses of a host": "most_host_uses",
    "Donors": "donors_used",
    "Most uses of a donor": "most_donor_uses",
}


@click.command()
@click.option("--novel", multiple=True, metavar="NAME", help="Only these novel objects. Default: all.")
@click.option("--k", type=click.IntRange(min=1), help="Pairs for each object. Default: the preset's.")
@click.option("--recipe", type=click.Choice(get_args(Recipe)), help="Default: clean.")
@click.option("--seed", type=int, help="Another seed makes another set. Default: 0.")
@click.option("--workers", type=click.IntRange(min=1), help="Default: one for each core, up to 8.")
@click.option("--top-up", is_flag=True, help="Make K pairs that are not flagged.")
@click.option(
    "--licenses",
    type=click.Choice(get_args(Licenses)),
    help="'derivatives' leaves out photos whose licence forbids altering them. Default: any.",
)
@click.option("--pairs", "set_name", metavar="NAME", help="The set to make or extend. Default: RECIPE-SEED.")
@json_option
@with_workspace
def command(workspace: Workspace, as_json: bool, **options: Any) -> None:
    """Paste novel objects into paired photos, and rewrite their captions."""
    from synth.generation.generate import generate

    reports = generate(workspace, **options)
    if as_json:
        console.print_json(reports)
    else:
        rows = [(novel, *(report[key] for key in COLUMNS.values())) for novel, report in reports.items()]
        console.print_table(("Object", *COLUMNS), rows, title=f"Set '{workspace.pairs.current_set()}'")
    for message in sorted({message for report in reports.values() for message in report["unreadable"]}):
        console.warn(f"Left out: {message}")
    for novel, report in reports.items():
        if report["shortfall"]:
            console.warn(f"{novel} is {report['shortfall']}")
    if not any(report["pairs"] for report in reports.values()):
        raise UserError("No pair could be made, for the reasons above.")
    console.next_step("synth review")
