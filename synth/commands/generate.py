from typing import Annotated

from typer import Option

from synth.core import events
from synth.core.errors import Remedy, UserError
from synth.settings import Licenses, Recipe
from synth.terminal import output
from synth.terminal.options import JsonOption, with_workspace
from synth.workspace import Workspace

COLUMNS = {
    "Pairs": "pairs",
    "Flagged": "flagged",
    "Hosts": "hosts_used",
    "Most uses of a host": "most_host_uses",
    "Donors": "donors_used",
    "Most uses of a donor": "most_donor_uses",
}


@with_workspace
def command(
    workspace: Workspace,
    novel: Annotated[list[str] | None, Option(metavar="NAME", help="Only these novel objects. Default: all.")] = None,
    k: Annotated[int | None, Option("--k", min=1, help="Pairs for each object. Default: the preset's.")] = None,
    recipe: Annotated[Recipe | None, Option(help="Default: clean.")] = None,
    seed: Annotated[int | None, Option(help="Another seed makes another set. Default: 0.")] = None,
    workers: Annotated[int | None, Option(min=1, help="Default: one for each core, up to 8.")] = None,
    top_up: Annotated[bool, Option("--top-up", help="Make K pairs that are not flagged.")] = False,
    licenses: Annotated[Licenses | None, Option(help="'derivatives' uses only photos that may be altered.")] = None,
    set_name: Annotated[str | None, Option("--pairs", help="The set to make or extend. Default: RECIPE-SEED.")] = None,
    only_lost: Annotated[bool, Option("--repaint", help="Only paint the set's missing pictures again.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Paste novel objects into paired photos, and rewrite their captions."""
    from synth.generation.generate import generate, repaint

    if only_lost:
        if novel or top_up or {k, recipe, seed, licenses} != {None}:
            raise UserError("--repaint leaves the set as it is. Give it alone, or with --pairs.")
        count = repaint(workspace, set_name)
        output.print_json({"repainted": count}) if as_json else output.say(f"Pictures painted again: {count:,}.")
        output.next_step("synth review")
        return
    reports = generate(workspace, novel, k, recipe, seed, workers, top_up, set_name, licenses)
    if as_json:
        output.print_json(reports)
    else:
        rows = [(novel, *(report[key] for key in COLUMNS.values())) for novel, report in reports.items()]
        output.print_table(("Object", *COLUMNS), rows, title=f"Set '{workspace.pairs.current_set()}'")
    for message in sorted({message for report in reports.values() for message in report["unreadable"]}):
        events.warn(f"Left out: {message}")
    for name, report in reports.items():
        if report["shortfall"]:
            more = None if report["donors"] else Remedy("Add photos of it with `synth add`.", "add-photos")
            events.warn(f"{name} is {report['shortfall']}", more)
    if any(report["pairs"] for report in reports.values()):
        output.next_step("synth review")
    elif reports and reports.keys() <= set(workspace.catalog.added()):
        events.note("No good pair can be made. Training needs none: it learns the names from your photos themselves.")
        output.next_step("captioner train all")
    else:
        raise UserError("No pair could be made, for the reasons above.")
