"""Decides what `captioner train` does with a step that has been trained, or begun, before."""

from typing import Any

from captioner.runs import Recipe, StepFolder, data_fingerprints
from captioner.settings import Settings
from captioner.training.saves import Progress, Saves
from synth import console
from synth.errors import UserError

FIXED_BY_STEP1 = ("features", "vectors", "model")
WITHOUT_EFFECT_ON_WEIGHTS = ("train.save_every",)


def flat_settings(settings: Settings, tables: tuple[str, ...]) -> dict[str, Any]:
    dumped = settings.model_dump(mode="json")
    flat = {f"{table}.{key}": value for table in tables for key, value in dumped[table].items()}
    return {key: value for key, value in flat.items() if key not in WITHOUT_EFFECT_ON_WEIGHTS}


def recipe_for(folder: StepFolder, settings: Settings, parent: StepFolder | None, set_name: str | None) -> Recipe:
    tables = ("train", "decoding", folder.step.partition("-")[0], *(() if parent else FIXED_BY_STEP1))
    inputs = data_fingerprints(folder.workspace, folder.step, set_name)
    if parent:
        inputs["parent"] = parent.trained().weights
    pairs = set_name if folder.step == "step2" else None
    return Recipe(settings=flat_settings(settings, tables), inputs=inputs, parent=parent and str(parent), pairs=pairs)


def where_to_begin(folder: StepFolder, recipe: Recipe, restart: bool) -> Progress | None:
    """The progress to go on from, or None if the step is done.

    New data replaces earlier work without asking. Other settings do not, since a flag may just have been forgotten.
    """
    if restart:
        return Progress(recipe=recipe)
    progress, record = Saves(folder.unfinished).progress(), folder.record()
    if progress and _same(progress.recipe, recipe):
        return progress
    if record and not progress and _same(record.recipe, recipe):
        return None
    if earlier := progress or record:
        if changes := _changes(earlier.recipe, recipe):
            raise UserError(
                f"{folder} was {'begun' if progress else 'trained'} in another way ({'; '.join(changes)}). "
                "Pass the same settings as then, or --run NAME to keep both, or --restart to replace it."
            )
        console.note(f"The inputs of {folder} have changed, so it is trained anew.")
    return Progress(recipe=recipe)


def _same(earlier: Recipe, now: Recipe) -> bool:
    return earlier.inputs == now.inputs and not _changes(earlier, now)


def _changes(earlier: Recipe, now: Recipe) -> list[str]:
    before, after = ({**each.settings, "--from": each.parent, "--pairs": each.pairs} for each in (earlier, now))
    # A setting that an older release lacked is no change.
    return [f"{key} was {before[key]}, now {value}" for key, value in after.items() if before.get(key, value) != value]
