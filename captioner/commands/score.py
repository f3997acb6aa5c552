from pathlib import Path
from typing import Annotated

from typer import Argument

from captioner.commands.options import NoJavaOption
from synth.terminal import output
from synth.terminal.options import (
    JsonOption,
)

File = Annotated[Path, Argument(exists=True, dir_okay=False)]


def command(results: File, references: File, no_java: NoJavaOption = False, as_json: JsonOption = False) -> None:
    """Score any COCO results file against a COCO captions file. Needs no workspace."""
    from captioner.commands.tables import print_caveats, print_domains
    from captioner.metrics.results import score_files
    from captioner.training.status import warn_if_stale

    warn_if_stale(results)
    report = score_files(results, references, java=not no_java)
    if as_json:
        output.print_json(report)
    else:
        print_domains({**report.get("domains", {}), "overall": report})
    print_caveats(report)
    output.next_step("captioner eval, in a workspace, adds F1 and scores novel objects' photos apart")
