"""`synth check`"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from synth import console
from synth.command_line import json_option, with_workspace_opener
from synth.workspace import Workspace


@click.command()
@click.argument("file", required=False, type=click.Path(path_type=Path))
@json_option
@with_workspace_opener
def command(folder: Path | None, overrides: dict[str, Any], file: Path | None, as_json: bool) -> None:
    """List every problem of the workspace's data, or of one COCO FILE.

    The exit status is 1 if there is an error. Warnings name what is left out, and leave it 0.
    """
    from synth.data.checking import check_file, check_workspace
    from synth.data.problems import counted

    report = check_file(file) if file else check_workspace(Workspace.open(folder, overrides))
    errors = report.problems.errors
    counts = {"images": report.images, "annotations": report.annotations, "categories": report.categories}
    if as_json:
        splits = {} if report.splits is None else {"splits": report.splits}
        console.print_json(counts | {"problems": [asdict(problem) for problem in report.problems]} | splits)
        for error in errors:
            console.note(f"Error: {error.message}")
    else:
        console.print_table(["", "Count"], (counts | (report.splits or {})).items())
        for problem in report.problems:
            console.say(f"{problem.severity.capitalize()}: {problem.message}")
        console.say(f"{counted(len(errors), 'error')}, {counted(len(report.problems) - len(errors), 'warning')}.")
    if errors:
        raise SystemExit(1)
    console.next_step("synth init --coco DIR" if file else "synth generate")
