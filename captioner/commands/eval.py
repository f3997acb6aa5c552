from typing import Literal

import click

from captioner.options import run_option, speak_only_as_leader, step_option
from synth import console
from synth.command_line import device_option, json_option, with_workspace
from synth.workspace import Workspace


@click.command("eval")
@step_option
@click.option("--split", type=click.Choice(["val", "test"]), default="test", show_default=True)
@click.option("--no-java", is_flag=True, help="Leave out METEOR and SPICE, which are slow.")
@run_option
@device_option
@json_option
@with_workspace
def command(
    workspace: Workspace,
    step: str | None,
    split: Literal["val", "test"],
    no_java: bool,
    run: str,
    device: str | None,
    as_json: bool,
) -> None:
    """Score a trained step, with no labels or constraints, and save its captions."""
    from captioner.evaluation import evaluate
    from captioner.metrics.table import print_scores
    from captioner.runs import StepFolder

    leader = speak_only_as_leader()
    report = evaluate(workspace, step, split, run=run, device=device, java=not no_java)
    if not leader:
        return
    folder = StepFolder(workspace, run, report["step"])
    if as_json:
        console.print_json(report)
    else:
        console.say(f"{folder} on the {split} split")
        print_scores(report)
        if report["added"]:
            header = ["Added object", "Kept photos", "Recall", "Other photos", "False mentions"]
            console.print_table(header, [[name, *scores.values()] for name, scores in report["added"].items()])
        console.say(f"Signature: {report['signature']}")
    console.note(f"The captions are in {folder.path / f'predictions-{split}.json'}.")
    console.next_step(f"captioner caption PHOTO{folder.run_flag}")
