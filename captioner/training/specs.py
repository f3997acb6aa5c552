"""Decides what `captioner train` does with a step that has been trained, or begun, before."""

from collections.abc import Mapping
from typing import Any

from captioner.settings import Settings
from captioner.training.runs import StepFolder, TrainingSpec, data_fingerprints
from captioner.training.saves import Progress, Saves
from synth.core import events
from synth.core.errors import Remedy, UserError
from synth.data.catalog import Catalog
from synth.data.problems import listed
from synth.pairs.store import PairStore


def spec_for(
    catalog: Catalog,
    store: PairStore,
    step: str,
    settings: Settings,
    user_settings: Mapping[str, Any],
    parent: StepFolder | None,
    set_name: str | None,
) -> TrainingSpec:
    of_family = [table for table in type(settings).model_fields if table not in Settings.model_fields]
    tables = ("train", "decoding", "photos", step.partition("-")[0], *(() if parent else of_family))
    unused = {"step1": ("photos.partial", "photos.pairs", "train.probes"), "step2": ()}.get(step, ("photos.pairs",))
    dumped = settings.model_dump(mode="json")
    flat = {f"{table}.{key}": value for table in tables for key, value in dumped[table].items()}
    inputs = data_fingerprints(catalog, store, step, set_name, settings.train.probes)
    return TrainingSpec(
        settings={key: value for key, value in flat.items() if key not in ("train.save_every", *unused)},
        given=[f"{table}.{key}" for table in tables for key in user_settings.get(table, ())],
        preset=settings.preset,
        inputs=inputs | ({"parent": parent.trained().weights} if parent else {}),
        parent=parent and str(parent),
        pairs=set_name if step == "step2" else None,
    )


def with_values_of(spec: TrainingSpec, settings: Settings) -> Settings:
    values = settings.model_dump()
    for name, value in spec.settings.items():
        table, key = name.split(".")
        values[table][key] = value
    return settings.model_validate(values)


def where_to_begin(folder: StepFolder, spec: TrainingSpec, restart: bool) -> Progress | None:
    """The progress to go on from, or None if the step is done.

    New data trains the step anew. Other settings from the user are refused, since a flag may just have been forgotten.
    Where only the preset has changed, the step keeps the values that it began with.
    """
    if restart:
        return Progress(spec=spec)
    progress = Saves(folder.unfinished).progress()
    if (earlier := progress or folder.record()) is None:
        return Progress(spec=spec)
    if changes := _users_changes(earlier.spec, spec):
        raise UserError(
            f"{folder} was {'begun' if progress else 'trained'} in another way ({'; '.join(changes)}).",
            Remedy(
                "Pass the same settings as then, or --run NAME to keep both, or --restart to train it anew.",
                "train-anew",
                folder.about,
            ),
        )
    if kept := {key: earlier.spec.settings[key] for key in _differing(earlier.spec, spec)}:
        events.note(
            f"{folder} keeps its own values of {listed(kept)}.", Remedy("With --restart it would take the preset's.")
        )
    if earlier.spec.inputs == spec.inputs:
        return progress
    events.note(f"The inputs of {folder} have changed, so it is trained anew.")
    return Progress(spec=spec.model_copy(update={"settings": spec.settings | kept}))


def _differing(earlier: TrainingSpec, now: TrainingSpec) -> list[str]:
    return [key for key, value in now.settings.items() if earlier.settings.get(key, value) != value]


def _users_changes(earlier: TrainingSpec, now: TrainingSpec) -> list[str]:
    keys = _differing(earlier, now)
    if "train.family" in keys:  # then nearly everything differs
        return [f"the family was {earlier.settings['train.family']}, now {now.settings['train.family']}"]
    if earlier.preset in (None, now.preset):
        keys = [key for key in keys if key in (*earlier.given, *now.given)]
    values = {key: (earlier.settings[key], now.settings[key]) for key in keys}
    values |= {"its start": (earlier.parent, now.parent)}
    values |= {"the set": (earlier.pairs or "the current one", now.pairs or "the current one")}
    return [f"{name} was {before}, now {after}" for name, (before, after) in values.items() if before != after]
