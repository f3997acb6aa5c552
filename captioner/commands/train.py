from typing import Annotated, Literal

from typer import Option

from captioner.commands.options import FamilyOption, RunOption, quiet_unless_leader
from captioner.settings import Variant
from captioner.training.runs import DEFAULT_RUN
from synth.jobs.running import RESTARTED_AT
from synth.terminal import output
from synth.terminal.options import DeviceOption, PairsOption, with_workspace
from synth.workspace import Workspace


@with_workspace
def command(
    workspace: Workspace,
    step: Literal["step1", "step2", "step3", "all"],
    variant: Annotated[Variant | None, Option(help="Of step III. Default: sol2, or xe for added kinds.")] = None,
    seed: Annotated[int | None, Option(min=0, help="Default: 0.")] = None,
    start_from: Annotated[str | None, Option("--from", help="RUN:STEP or scratch. Default: the step before.")] = None,
    restart: Annotated[bool, Option("--restart", help="Train anew. The earlier model is kept.")] = False,
    restarted_at: Annotated[float | None, Option(RESTARTED_AT, hidden=True)] = None,
    family: FamilyOption = None,
    run: RunOption = DEFAULT_RUN,
    set_name: PairsOption = None,
    device: DeviceOption = None,
) -> None:
    """Train a step, or resume it.

    Step I learns from paired photos, step II adds the curated pairs, and step III the partial photos.
    """
    from captioner.training.runs import StepFolder
    from captioner.training.status import command_to_train
    from captioner.training.steps import train
    from captioner.training.tallies import findings

    flags = {"step3": {"variant": variant} if variant else {}, "train": {} if seed is None else {"seed": seed}}
    workspace = workspace.overridden({table: values for table, values in flags.items() if values})
    with quiet_unless_leader() as leader:
        model = train(
            workspace,
            step,
            run=run,
            start_from=start_from,
            pairs=set_name,
            device=device,
            restart=restart,
            restarted_at=restarted_at,
            family=family,
        )
    if not leader:
        return
    catalog, trained = workspace.catalog, StepFolder(workspace.root, run, model.parent.name)
    if step in ("step1", "step2"):
        following = StepFolder.named(workspace, run, "step2" if step == "step1" else "step3")
        output.next_step(command_to_train(following, catalog, workspace.pairs))
    else:
        command = "eval" if catalog.count("test") else "caption PHOTO"
        output.next_step(f"captioner {command}{f' --step {trained.step}' if variant else ''}{trained.run_flag}")
    if chosen := trained.trained().chosen:
        for line in findings(catalog, {name: each for name, each in chosen.tallies.items() if name in catalog.added()}):
            output.say(line)
