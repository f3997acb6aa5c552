"""What is done, what is stale, and what to run next."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from captioner.settings import PRETRAINED_FAMILY
from captioner.training.runs import (
    EARLIER,
    SCRATCH,
    STATE_FILES,
    STEPS,
    StepFolder,
    data_fingerprints,
    family_of_run,
    suits_probes,
)
from synth.core import events
from synth.core.errors import Remedy, UserError
from synth.workspace import SETTINGS_FILE, Workspace

if TYPE_CHECKING:
    from synth.data.catalog import Catalog
    from synth.pairs.store import PairStore

WHY_STALE = {
    "paired": "the paired captions have changed",
    "pairs": "its curated set has changed",
    "partial": "the partial photos have changed",
    "words": "the objects go by other words",
}


@dataclass(frozen=True)
class StepStatus:
    step: str
    state: Literal["not trained", "unfinished", "stale", "done"]
    detail: str | None = None


def why_stale(folder: StepFolder, catalog: "Catalog", pairs: "PairStore", seen: tuple[str, ...] = ()) -> str | None:
    """Why training the step now would use other inputs than it had, if it would."""
    spec = folder.trained().spec
    probes = spec.settings.get("train.probes", False)
    for name, fingerprint in data_fingerprints(catalog, pairs, folder.step, spec.pairs, probes).items():
        if spec.inputs.get(name) != fingerprint:
            return WHY_STALE[name]
    parent = folder.parent_in(spec)
    if parent is None or str(parent) in seen or (record := parent.record()) is None:
        return None
    if record.weights != spec.inputs["parent"]:
        return f"{parent} was trained again"
    return f"{parent} is stale" if why_stale(parent, catalog, pairs, (*seen, str(folder))) else None


def warn_if_stale(path: Path) -> None:
    """Warn if `path` is the model or the captions of a stale step. It says nothing if the data cannot be read."""
    folder_path = path.resolve().parent
    runs = folder_path.parent.parent
    if runs.name == "runs" and (runs.parent / SETTINGS_FILE).is_file():
        with suppress(UserError):
            workspace = Workspace.open(runs.parent)
            folder = StepFolder(workspace.root, folder_path.parent.name, folder_path.name)
            if reason := why_stale(folder, workspace.catalog, workspace.pairs):
                events.warn(
                    f"{folder} is stale: {reason}.",
                    Remedy(f"`captioner status{folder.run_flag}` says what to run.", "train"),
                )


def newest_of_line(folder: StepFolder) -> StepFolder:
    """The step itself or, if an earlier step of its run was retrained after it, that earlier step."""
    record = folder.record()
    if record is None or (parent := folder.parent_in(record.spec)) is None:
        return folder
    if parent.run != folder.run or parent.step[:5] >= folder.step[:5] or (before := parent.record()) is None:
        return folder
    newest = newest_of_line(parent)
    return newest if newest != parent or before.weights != record.spec.inputs["parent"] else folder


def step_status(folder: StepFolder, catalog: "Catalog", pairs: "PairStore") -> StepStatus:
    record = folder.record()
    # A restart that was stopped before its first save has left the finished step as it was.
    if any((folder.unfinished / name).is_file() for name in STATE_FILES) or (
        folder.unfinished.is_dir() and record is None
    ):
        return StepStatus(folder.step, "unfinished", "the same command, without --restart, resumes it")
    if record is None:
        return StepStatus(folder.step, "not trained")
    if reason := why_stale(folder, catalog, pairs):
        return StepStatus(folder.step, "stale", reason)
    if (chosen := record.chosen) is None and not record.chosen_iteration:
        return StepStatus(folder.step, "done", "nothing to learn from")
    cider = f"CIDEr {chosen.cider:.1f}, " if chosen and chosen.cider else ""
    scores = f": validation {cider}F1 {chosen.f1:.1f}" if chosen else ""
    kept = f"iteration {record.chosen_iteration:,}" if record.chosen_iteration else "gained nothing"
    return StepStatus(folder.step, "done", kept + scores)


def run_status(workspace: Workspace, run: str) -> tuple[list[StepStatus], str]:
    """Each step's status, and the next command."""
    folders = [StepFolder(workspace.root, run, step) for step in STEPS]
    third = [folder for folder in folders[2:] if folder.path.is_dir()] or [_untrained_third(workspace, run)]
    folders = [*folders[:2], *third]
    statuses = [step_status(folder, workspace.catalog, workspace.pairs) for folder in folders]
    if EARLIER in run:
        return statuses, f"captioner caption PHOTO --run {run}"
    # A run that began with --from does not need the steps before its first.
    first = next((number for number, status in enumerate(statuses) if status.state != "not trained"), 0)
    for folder, status in zip(folders[first:], statuses[first:], strict=True):
        if status.state != "done":
            return statuses, command_to_train(folder, workspace.catalog, workspace.pairs)
    last = folders[-1]
    evaluated = (last.path / "predictions-test.json").is_file() or not workspace.catalog.count("test")
    return statuses, f"captioner {'caption PHOTO' if evaluated else 'eval'}{last.run_flag}"


def _untrained_third(workspace: Workspace, run: str) -> StepFolder:
    tables = map(workspace.user_settings.get, ("train", "step3"))
    train, step3 = (table if isinstance(table, dict) else {} for table in tables)
    probes = family_of_run(workspace, run) == PRETRAINED_FAMILY and train.get("probes", suits_probes(workspace, run))
    return StepFolder.named(workspace, run, "step3-xe" if probes and "variant" not in step3 else "step3")


def command_to_train(folder: StepFolder, catalog: "Catalog", store: "PairStore") -> str:
    record = folder.record()
    if folder.step == "step2" and store.current_set() is None and not record:
        return catalog.command_for_first_pairs()
    parent, pairs = (record.spec.parent, record.spec.pairs) if record else (None, None)
    if record and not parent and folder.step != "step1":
        parent = SCRATCH
    usual_parent = f"{folder.run}:{'step1' if folder.step == 'step2' else 'step2'}"
    flags = (f" --from {parent}" if parent not in (None, usual_parent) else "", f" --pairs {pairs}" if pairs else "")
    return folder.train_command + "".join(flags)
