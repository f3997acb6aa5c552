from pathlib import Path

import click

from synth import console
from synth.command_line import json_option

_file = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("score")
@click.argument("results", type=_file)
@click.argument("references", type=_file)
@click.option("--no-java", is_flag=True, help="Leave out METEOR and SPICE, which are slow.")
@json_option
def command(results: Path, references: Path, no_java: bool, as_json: bool) -> None:
    """Score any COCO results file against a COCO captions file. Needs no workspace."""
    from captioner.metrics.results import score_files
    from captioner.metrics.table import print_caption_scores, print_caveats

    report = score_files(results, references, java=not no_java)
    if as_json:
        console.print_json(report)
        print_caveats(report)
    else:
        print_caption_scores(report)
    console.next_step("captioner eval, in a workspace, adds F1 and scores novel objects' photos apart")
