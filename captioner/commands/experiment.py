from pathlib import Path
from typing import Annotated

from typer import Option

from captioner.commands.options import NoJavaOption
from synth.terminal import output
from synth.terminal.options import (
    DeviceOption,
    JsonOption,
    with_workspace,
)
from synth.workspace import Workspace

COLUMNS = {"out_cider": "Out: CIDEr", "f1": "F1", "micro_f1": "Micro-F1", "in_cider": "In: CIDEr"}


@with_workspace
def command(
    workspace: Workspace,
    name: str,
    out: Annotated[Path | None, Option(file_okay=False, help="Default: reports/ in the workspace.")] = None,
    family: Annotated[str | None, Option(help="updown or vlm. Default: updown, the paper's.")] = None,
    no_java: NoJavaOption = False,
    device: DeviceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train a grid of runs, or resume it, and write its report.

    NAME is one of the paper's tables (baseline, ablation, seeds, complete) or of ours (recipes, default).
    """
    from captioner.experiments.markdown import marked
    from captioner.experiments.running import EXPERIMENTS, run_experiment

    workspace = workspace.overridden({"train": {"family": family}}) if family else workspace
    results = run_experiment(workspace, name, out=out, device=device, java=not no_java)
    if as_json:
        output.print_json(results)
    else:
        rows = results["splits"]["test"]["rows"]
        lines = [[marked(row), *(row["scores"][metric]["value"] for metric in COLUMNS)] for row in rows]
        output.print_table(["Test split", *COLUMNS.values()], lines, results["title"])
        for claim in results["claims"]:
            output.say(f"{claim['finding'].capitalize()}: {claim['claim']}")
    following = [*EXPERIMENTS][[*EXPERIMENTS].index(name) + 1 :]
    flag = f" --family {family}" if family else ""
    output.next_step(f"captioner experiment {following[0]}{flag}" if following else "synth review")
