"""Trains one step of a run, from the checkpoint that the step before it chose."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from captioner import processes
from captioner.features.extractor import pinned
from captioner.hardware import product_dtype
from captioner.metrics.java import java_metric_obstacles
from captioner.model.building import add_objects, first_words, forms_to_say, new_model
from captioner.model.trained import WEIGHTS_FILE, Model
from captioner.runs import DEFAULT_RUN, SCRATCH, Record, StepFolder
from captioner.settings import Settings, settings_of
from captioner.status import why_stale
from captioner.training.corpus import Corpus
from captioner.training.loop import Trainer
from captioner.training.recipes import FIXED_BY_STEP1, recipe_for, where_to_begin
from captioner.training.saves import Progress
from captioner.words.vectors import glove_path
from synth import console
from synth.atomic import write_json
from synth.devices import choose_device
from synth.errors import UserError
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
) -> Path:
    """Train or resume "step1", "step2", "step3" or "all", and return the folder of the last model."""
    if step not in (*STEP_NAMES, "all"):
        raise UserError(f"'{step}' is not a step. Choose {', '.join(STEP_NAMES)} or all.")
    if start_from and step == "step1":
        raise UserError("Step I starts from random weights. Use --from with step2, step3 or all.")
    settings, hardware = settings_of(workspace), choose_device(device)
    names = [step] if step != "all" else list(STEP_NAMES[bool(start_from) :])
    folders = [StepFolder(workspace, run, f"step3-{settings.step3.variant}" if n == "step3" else n) for n in names]
    if "step2" in names:
        workspace.pairs.resolve(pairs)  # a missing set should not wait for step I
    parent = None
    if start_from and start_from != SCRATCH:
        parent = StepFolder.parse(workspace, start_from)
    elif not start_from and names[0] != "step1":
        parent = StepFolder(workspace, run, STEP_NAMES[STEP_NAMES.index(step) - 1])
    if parent in folders:
        raise UserError(f"{parent} cannot start from itself. Add --run NAME.")
    if parent and not parent.record() and not start_from and run != DEFAULT_RUN:
        raise UserError(
            f"Run '{run}' has no trained {parent.step}. Run `{parent.train_command}`, "
            f"or add --from {DEFAULT_RUN}:{parent.step}."
        )

    with processes.joined(hardware), _sole_trainer(folders[0]):
        for folder in folders:
            _train_step(folder, parent, settings, pairs, hardware, restart)
            parent = folder
    return folders[-1].model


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
        raise UserError(f"Run '{folder.run}' is being trained by another process. Wait for it, or pass --run NAME.")
    try:
        yield
    finally:
        lock.release()


def _train_step(
    folder: StepFolder,
    parent: StepFolder | None,
    settings: Settings,
    set_name: str | None,
    device: torch.device,
    restart: bool,
) -> None:
    progress = where_to_begin(folder, recipe_for(folder, settings, parent, set_name), restart)
    if progress is None:
        console.note(f"{folder} is up to date.")
        return
    if parent and (reason := why_stale(parent)):
        console.warn(f"{parent} is stale ({reason}), and is used as it is.")
    if obstacles := java_metric_obstacles():
        console.note(
            " ".join(f"`captioner eval` will leave out {name.upper()}. {why}" for name, why in obstacles.items())
        )

    model, corpus = _prepare(folder, parent, settings, set_name, device)
    model.network.to(device).product_dtype = product_dtype(device, settings.train.precision)
    model.decoding, model.strips_endings = settings.decoding, folder.step == "step3-sol2"
    model.read_held_out_captions |= settings.train.all_captions
    if model.read_held_out_captions:
        console.warn(f"{folder} learns from the held-out captions. It is a baseline, and no object is novel to it.")
    if processes.is_leader() and not progress.iteration:
        shutil.rmtree(folder.unfinished, ignore_errors=True)
        shutil.rmtree(folder.path / "curves", ignore_errors=True)
        folder.unfinished.mkdir(parents=True)
    chosen_iteration = Trainer(folder, model, corpus, settings, progress).run()
    if processes.is_leader():
        _finish(folder, model, progress, chosen_iteration)
    processes.wait_for_all()
    console.note(f"{folder} is trained. The checkpoint of iteration {chosen_iteration:,} is in {folder.model}.")


def _prepare(
    folder: StepFolder, parent: StepFolder | None, settings: Settings, set_name: str | None, device: torch.device
) -> tuple[Model, Corpus]:
    workspace = folder.workspace
    novel = {name: forms_to_say(workspace.lexicon.forms(name)) for name in workspace.catalog.novel()}
    if parent:
        model = Model.load(parent.model, device)
        _refuse_other_architecture(workspace, settings, model, parent)
        add_objects(model, novel, settings.vectors, workspace.root)
        width = model.network.region_width
        return model, Corpus(workspace, folder.step, set_name, settings, model.features, device, width)
    if settings.vectors.source == "glove":
        glove_path(settings.vectors, workspace.root)  # a wrong path should not wait for the features
    settings = settings.model_copy(update={"features": pinned(settings.features, workspace.root)})
    corpus = Corpus(workspace, folder.step, set_name, settings, settings.features, device)
    captions = [words for photo in corpus.paired for words in photo.captions]
    vocabulary, vectors = first_words(captions, novel, settings.vectors, workspace.root)
    return new_model(vocabulary, vectors, novel, corpus.features.width, settings), corpus


def _refuse_other_architecture(workspace: Workspace, settings: Settings, model: Model, parent: StepFolder) -> None:
    """Later steps take these settings from their checkpoint, so one that the user set must agree with it."""
    for table, stored in zip(FIXED_BY_STEP1, (model.features, model.vectors, model.network.settings), strict=True):
        for key in workspace.user_settings.get(table, {}):
            wanted, fixed = getattr(getattr(settings, table), key), getattr(stored, key)
            if wanted != fixed and (table, key) != ("vectors", "file"):
                raise UserError(
                    f"{table}.{key} is {wanted}, and {parent} was trained with {fixed}. "
                    "Set it back, or train step1 with it under another --run."
                )


def _finish(folder: StepFolder, model: Model, progress: Progress, chosen_iteration: int) -> None:
    """A kill anywhere in here leaves the saved state, from which the same command comes here again."""
    for outdated in (folder.record_file, *folder.path.glob("predictions-*"), *folder.path.glob("scores-*")):
        outdated.unlink(missing_ok=True)
    model.save(folder.model)
    with (folder.model / WEIGHTS_FILE).open("rb") as file:
        weights = hashlib.file_digest(file, "sha256").hexdigest()[:16]
    record = Record(
        recipe=progress.recipe,
        versions={name: version(name) for name in ("psnoc", "torch", "transformers")},
        weights=weights,
        chosen_iteration=chosen_iteration,
        validations=progress.validations,
    )
    write_json(folder.record_file, record.model_dump(mode="json"))
    # Renamed first, since a half-deleted folder could hold a state without its checkpoints.
    discarded = folder.path / ".discarded"
    shutil.rmtree(discarded, ignore_errors=True)
    shutil.rmtree(folder.unfinished.rename(discarded))
