from typing import Literal

from captioner.commands.options import FamilyOption, NoJavaOption, RunOption, StepOption, quiet_unless_leader
from captioner.training.runs import BASE, DEFAULT_RUN
from synth.core import events
from synth.terminal import output
from synth.terminal.options import DeviceOption, JsonOption, with_workspace
from synth.workspace import Workspace


@with_workspace
def command(
    workspace: Workspace,
    step: StepOption = None,
    split: Literal["val", "test"] = "test",
    no_java: NoJavaOption = False,
    family: FamilyOption = None,
    run: RunOption = DEFAULT_RUN,
    device: DeviceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a trained step, with no labels or constraints, and save its captions."""
    from captioner.commands.tables import print_domains, print_scores
    from captioner.training.evaluation import evaluate
    from captioner.training.runs import StepFolder

    with quiet_unless_leader() as leader:
        report = evaluate(workspace, step, split, run=run, device=device, java=not no_java, family=family)
    if not leader:
        return
    folder = StepFolder(workspace.root, run, report["step"])
    predictions = f"predictions-{report['split']}.json"
    if as_json:
        output.print_json(report)
    else:
        output.say(f"{folder} on the {report['split']} split")
        if report["out_of_domain"]["photos"] + report["in_domain"]["photos"]:
            print_scores(report)
        else:
            output.say("Its photos have no reference captions, so there are no scores.")
        if "domains" in report:
            print_domains(report["domains"])
        if report["added"]:
            header = ["Added object", "Kept photos", "Recall", "Other photos", "False mentions"]
            output.print_table(header, [[name, *scores.values()] for name, scores in report["added"].items()])
        output.say(f"Signature: {report['signature']}")
    events.note(f"The captions are in {folder.path / predictions}.")
    output.next_step(f"captioner {'train all' if step == BASE else 'caption PHOTO'}{folder.run_flag}")
