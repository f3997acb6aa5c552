"""Decides what `captioner train` does with a step that has been trained, or begun, before."""

from typing import Any

from captioner.settings import DEFAULT_FAMILY, PhotoSettings, Settings
from captioner.training.runs import StepFolder, TrainingSpec, data_fingerprints
from captioner.training.saves import Progress, Saves
from synth.core import events
from synth.core.errors import UserError
from synth.data.catalog import Catalog
from synth.pairs.store import PairStore

WITHOUT_EFFECT_ON_WEIGHTS = ("train.save_every",)
# Left out of a spec while they have these values, so that what release 876551e trained is still up to date.
UNSAID: dict[str, Any] = {
    "train.family": DEFAULT_FAMILY,
    "train.start_competes": False,
    "step2.known_recall": None,
    "step2.most_passes": None,
    "step3.temperature": 1,
    "step3.imitation": 0,
    "step3.blend": 0,
    "step3.smoothing": 0,
    "step3.hint": False,
    "step3.label_words": 0,
    "step3.label_bonus": 0,
    "step3.contrast": 0,
    "step3.missed_repeats": 1,
    "decoding.word_bonus": 0,
    **{f"photos.{key}": None for key in PhotoSettings.model_fields},
}


def flat_settings(settings: Settings, tables: tuple[str, ...]) -> dict[str, Any]:
    dumped = settings.model_dump(mode="json")
    flat = {f"{table}.{key}": value for table in tables for key, value in dumped[table].items()}
    said = {key: value for key, value in flat.items() if key not in UNSAID or value != UNSAID[key]}
    return {key: value for key, value in said.items() if key not in WITHOUT_EFFECT_ON_WEIGHTS}


def spec_for(
    catalog: Catalog, store: PairStore, step: str, settings: Settings, parent: StepFolder | None, set_name: str | None
) -> TrainingSpec:
    of_family = [table for table in type(settings).model_fields if table not in Settings.model_fields]
    tables = ("train", "decoding", "photos", step.partition("-")[0], *(() if parent else of_family))
    inputs = data_fingerprints(catalog, store, step, set_name)
    if parent:
        inputs["parent"] = parent.trained().weights
    pairs = set_name if step == "step2" else None
    unused = {"step1": ("photos.partial", "photos.pairs"), "step2": ()}.get(step, ("photos.pairs",))
    flat = {key: value for key, value in flat_settings(settings, tables).items() if key not in unused}
    return TrainingSpec(settings=flat, inputs=inputs, parent=parent and str(parent), pairs=pairs)


def where_to_begin(folder: StepFolder, spec: TrainingSpec, restart: bool) -> Progress | None:
    """The progress to go on from, or None if the step is done.

    New data replaces earlier work without asking. Other settings do not, since a flag may just have been forgotten.
    """
    if restart:
        return Progress(spec=spec)
    progress, record = Saves(folder.unfinished).progress(), folder.record()
    if progress and _same(progress.spec, spec):
        return progress
    if record and not progress and _same(record.spec, spec):
        return None
    if earlier := progress or record:
        if changes := _changes(earlier.spec, spec):
            raise UserError(
                f"{folder} was {'begun' if progress else 'trained'} in another way ({'; '.join(changes)}). "
                "Pass the same settings as then, or --run NAME to keep both, or --restart to train it anew."
            )
        events.note(f"The inputs of {folder} have changed, so it is trained anew.")
    return Progress(spec=spec)


def _same(earlier: TrainingSpec, now: TrainingSpec) -> bool:
    return earlier.inputs == now.inputs and not _changes(earlier, now)


def _changes(earlier: TrainingSpec, now: TrainingSpec) -> list[str]:
    before, after = (UNSAID | each.settings | {"--from": each.parent, "--pairs": each.pairs} for each in (earlier, now))
    if before["train.family"] != after["train.family"]:  # then nearly all differs
        return [f"the family was {before['train.family']}, now {after['train.family']}"]
    # A setting that an older release lacked is no change.
    return [f"{key} was {before[key]}, now {value}" for key, value in after.items() if before.get(key, value) != value]
