from dataclasses import replace
from typing import get_args

import click

from captioner.options import run_option, speak_only_as_leader
from captioner.settings import Variant
from synth import console
from synth.command_line import device_option, pairs_option, with_workspace
from synth.layering import merged
from synth.workspace import Workspace


@click.command("train")
@click.argument("step", type=click.Choice(["step1", "step2", "step3", "all"]))
@click.option("--variant", type=click.Choice(get_args(Variant)), help="Of step III. Default: sol2.")
@click.option("--seed", type=click.IntRange(min=0), help="Default: 0.")
@click.option(
    "--from",
    "start_from",
    metavar="RUN:STEP",
    help="The checkpoint to start from, or `scratch`. Default: the step before.",
)
@click.option("--restart", is_flag=True, help="Train anew, and replace what the step has.")
@run_option
@pairs_option
@device_option
@with_workspace
def command(
    workspace: Workspace,
    step: str,
    variant: str | None,
    seed: int | None,
    start_from: str | None,
    restart: bool,
    run: str,
    set_name: str | None,
    device: str | None,
) -> None:
    """Train a step, or resume it.

    Step I learns from paired photos, step II adds the curated pairs, and step III the partial photos.
    """
    from captioner.runs import StepFolder
    from captioner.status import command_to_train
    from captioner.training.steps import train

    speak_only_as_leader()
    flags = {"step3": {"variant": variant} if variant else {}, "train": {} if seed is None else {"seed": seed}}
    workspace = replace(workspace, overrides=merged(workspace.overrides, {key: v for key, v in flags.items() if v}))
    model = train(workspace, step, run=run, start_from=start_from, pairs=set_name, device=device, restart=restart)
    if step in ("step1", "step2"):
        console.next_step(command_to_train(StepFolder.named(workspace, run, "step2" if step == "step1" else "step3")))
    else:
        trained = StepFolder(workspace, run, model.parent.name)
        console.next_step(f"captioner eval{f' --step {trained.step}' if variant else ''}{trained.run_flag}")
