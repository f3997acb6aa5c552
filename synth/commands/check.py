from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from synth.core import events
from synth.terminal import output
from synth.terminal.options import (
    JsonOption,
    with_workspace_opener,
)
from synth.workspace import Workspace


@with_workspace_opener
def command(
    folder: Path | None,
    overrides: dict[str, Any],
    file: Annotated[Path | None, Argument()] = None,
    as_json: JsonOption = False,
) -> None:
    """List every problem of the workspace's data, or of one COCO FILE.

    The exit status is 1 if there is an error. Warnings name what is left out, and leave it 0.
    """
    from synth.data.problems import counted
    from synth.intake.checking import check_file, check_workspace

    report = check_file(file) if file else check_workspace(Workspace.open(folder, overrides))
    errors = report.problems.errors
    counts = {"images": report.images, "annotations": report.annotations, "categories": report.categories}
    if as_json:
        splits = {} if report.splits is None else {"splits": report.splits}
        fields = ("severity", "code", "message", "items")
        problems = [{name: getattr(problem, name) for name in fields} for problem in report.problems]
        output.print_json(counts | {"problems": problems} | splits)
        for error in errors:
            events.note(f"Error: {error.message}")
    else:
        output.print_table(["", "Count"], (counts | (report.splits or {})).items())
        for problem in report.problems:
            output.say(f"{problem.severity.capitalize()}: {problem.message}")
        output.say(f"{counted(len(errors), 'error')}, {counted(len(report.problems) - len(errors), 'warning')}.")
    if errors:
        raise SystemExit(1)
    output.next_step("synth init --coco DIR" if file else "synth generate")
