from pathlib import Path

import click

from synth import console
from synth.command_line import device_option, json_option, with_workspace
from synth.workspace import Workspace

COLUMNS = {"out_cider": "Out: CIDEr", "f1": "F1", "micro_f1": "Micro-F1", "in_cider": "In: CIDEr"}


@click.command("experiment")
@click.argument("name")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Default: reports/ in the workspace.")
@click.option("--no-java", is_flag=True, help="Leave out METEOR and SPICE, which are slow.")
@device_option
@json_option
@with_workspace
def command(
    workspace: Workspace, name: str, out: Path | None, no_java: bool, device: str | None, as_json: bool
) -> None:
    """Train a grid of runs, or resume it, and write its report.

    NAME is one of the paper's tables (baseline, ablation, seeds, complete) or of ours (recipes, default).
    """
    from captioner.experiments.markdown import marked
    from captioner.experiments.running import EXPERIMENTS, run_experiment

    results = run_experiment(workspace, name, out=out, device=device, java=not no_java)
    if as_json:
        console.print_json(results)
    else:
        rows = results["splits"]["test"]["rows"]
        lines = [[marked(row), *(row["scores"][metric]["value"] for metric in COLUMNS)] for row in rows]
        console.print_table(["Test split", *COLUMNS.values()], lines, results["title"])
        for claim in results["claims"]:
            console.say(f"{claim['finding'].capitalize()}: {claim['claim']}")
    following = [*EXPERIMENTS][[*EXPERIMENTS].index(name) + 1 :]
    console.next_step(f"captioner experiment {following[0]}" if following else "synth review")
