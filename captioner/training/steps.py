"""Works out which steps of a run to train, and from which checkpoint."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from captioner.families.presets import for_device, refuse_foreign_tables, settings_of
from captioner.families.registry import family_named
from captioner.settings import PAPER_FAMILY, asked_family
from captioner.training.earlier import retire
from captioner.training.forecast import Forecast
from captioner.training.job import Job
from captioner.training.runs import DEFAULT_RUN, EARLIER, SCRATCH, SCST_STEPS, StepFolder, family_of_run, suits_probes
from synth.core import events, processes
from synth.core.devices import choose_device
from synth.core.errors import Remedy, UserError
from synth.workspace import Workspace

STEP_NAMES = ("step1", "step2", "step3")


def train(
    workspace: Workspace,
    step: str = "all",
    *,
    run: str = DEFAULT_RUN,
    start_from: str | None = None,
    pairs: str | None = None,
    device: str | None = None,
    restart: bool = False,
    restarted_at: float | None = None,
    family: str | None = None,
) -> Path:
    """Train or resume "step1", "step2", "step3" or "all", and return the folder of the last model.

    Without `family`, a run stays in the one that it has, and a new one is "vlm", or "updown" with preset `paper`.
    `restarted_at` resumes a `restart` that began at that Unix time: the steps that have saved since then go on.
    """
    if step not in (*STEP_NAMES, "all"):
        raise UserError(f"'{step}' is not a step. Choose {', '.join(STEP_NAMES)} or all.")
    if start_from and step == "step1":
        raise UserError("Step I starts from no other step. Use --from with step2, step3 or all.")
    if EARLIER in run:
        raise UserError(
            f"Run '{run}' only keeps earlier models.",
            Remedy(f"To train on from one, pass --from {run}:STEP.", "new-run"),
        )
    names = [step] if step != "all" else list(STEP_NAMES[bool(start_from) :])
    parent = _parent(workspace, run, names[0], start_from)
    if workspace.catalog.added() and not workspace.catalog.count("paired"):
        raise UserError(
            "Training needs photos of other things too, or every photo would get a kind's name.",
            Remedy("Run `synth add` again with --library DIR.", "library"),
        )
    asked = workspace.user_settings
    family = _family(workspace, family or asked_family(asked), run, names[0], parent)
    refuse_foreign_tables(workspace.overrides, family)
    settings, hardware = settings_of(workspace, family, suits_probes(workspace, run, restart)), choose_device(device)
    settings = for_device(settings, hardware, asked)
    folders = [StepFolder(workspace.root, run, f"step3-{settings.step3.variant}" if n == "step3" else n) for n in names]
    if "step2" in names:
        workspace.pairs.resolve(pairs)  # a missing set should not wait for step I
    if parent in folders:
        raise UserError(f"{parent} cannot start from itself. Add --run NAME.")
    if parent and not parent.record() and not start_from and run != DEFAULT_RUN:
        raise UserError(
            f"Run '{run}' has no trained {parent.step}.",
            Remedy(f"Run `{parent.train_command}`, or add --from {DEFAULT_RUN}:{parent.step}.", "train"),
        )

    data = workspace.catalog, workspace.pairs, pairs
    forecast = Forecast(*data, [folder.step for folder in folders], hardware)
    job = Job(*data, family_named(family), settings, asked, hardware, restart, forecast)
    with processes.joined(hardware), _sole_trainer(folders[0]), events.observing(forecast.observe):
        if restart and settings.train.probes and folders[-1].step == "step3-xe" and processes.is_leader():
            for other in SCST_STEPS:  # or they would go on captioning in its place
                retire(StepFolder(workspace.root, run, other))
        for folder in folders:
            goes_on = restarted_at is not None and folder.has_saved_since(restarted_at)
            replace(job, restart=restart and not goes_on).train(folder, parent)
            parent = folder
    return folders[-1].model


def _parent(workspace: Workspace, run: str, step: str, start_from: str | None) -> StepFolder | None:
    if step == "step1" or start_from == SCRATCH:
        return None
    return StepFolder.parse(workspace, start_from or f"{run}:{STEP_NAMES[STEP_NAMES.index(step) - 1]}")


def _family(workspace: Workspace, asked: str | None, run: str, step: str, parent: StepFolder | None) -> str:
    source = parent or StepFolder.named(workspace, run, step)
    inherited = source.family()
    if not asked and workspace.overrides.get("preset") == "paper" and inherited not in (None, PAPER_FAMILY):
        events.warn(
            f"{source} keeps its family, {inherited}.",
            Remedy("For the paper's model, train all under another --run.", "new-run"),
        )
    if asked and parent and parent.record() and asked != inherited:
        raise UserError(
            f"{parent} is of the family '{inherited}', and a step cannot change that.",
            Remedy(f"Run `captioner train all --family {asked} --run NAME`.", "new-run"),
        )
    return asked or inherited or family_of_run(workspace, run)


@contextmanager
def _sole_trainer(folder: StepFolder) -> Iterator[None]:
    """The system drops the lock when its holder dies, so a killed run needs no clean-up."""
    folder.path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.path.parent / ".lock", timeout=0)
    refused = False
    if processes.is_leader():
        try:
            lock.acquire()
        except Timeout:
            refused = True
    if any(processes.gather(refused)):
        raise UserError(
            f"Run '{folder.run}' is being trained by another process.",
            Remedy("Wait for it, or pass --run NAME.", "new-run"),
        )
    try:
        yield
    finally:
        lock.release()
