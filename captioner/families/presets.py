"""The settings for a family: its preset, then `psnoc.toml`, then `--set`."""

import tomllib
from collections.abc import Mapping
from importlib import resources
from typing import Any

import torch

from captioner.families.model import Model
from captioner.families.registry import FAMILIES, family_named
from captioner.settings import DEFAULT_FAMILY, BatchSettings, asked_family, implied_family
from synth.core.errors import Remedy, UserError
from synth.core.layering import merged, validated
from synth.settings import FAMILY_TABLES, PRESETS, Preset
from synth.workspace import Workspace


def settings_of(workspace: Workspace, family: str | None = None, probes: bool = False) -> Any:
    """An instance of the family's own `Settings`. Other families' tables are passed over.

    `probes` is the default of `train.probes`, which brings its own schedules, in a family that has them.
    """
    asked = workspace.user_settings
    family = family or asked_family(asked) or implied_family(workspace.overrides, asked) or DEFAULT_FAMILY
    return _layered(family, workspace.preset, asked, workspace.settings_source, probes)


def settings_without_workspace(overrides: Mapping[str, Any], family: str) -> Any:
    refuse_foreign_tables(overrides, family)
    preset: Preset = next((each for each in PRESETS if each == overrides.get("preset")), "small")
    return _layered(family, preset, overrides, "--set")


def refuse_foreign_tables(overrides: Mapping[str, Any], family: str) -> None:
    """`psnoc.toml` may hold the tables of all families, but a `--set` that would do nothing is a mistake."""
    for table in sorted(_foreign_tables(family) & overrides.keys()):
        owner = next(name for name in FAMILIES if table not in _foreign_tables(name))
        raise UserError(
            f"[{table}] is for the family '{owner}', not '{family}'.",
            Remedy(f"Pass --family {owner}, or leave it out.", "new-run"),
        )


def apply_users_settings(model: Model, settings: Any, asked: Mapping[str, Any]) -> None:
    """A model decodes as it was trained to, but for the keys that the user has set."""
    decoding = settings.decoding.model_dump(include=set(asked.get("decoding", {})))
    model.decoding = model.decoding.model_copy(update=decoding)
    model.batches = for_device(settings, model.device, asked).batches


def for_device(settings: Any, device: torch.device, asked: Mapping[str, Any]) -> Any:
    """A preset's batches are sized for the main memory. On CUDA only the user's hold, and the others fill the card."""
    if device.type != "cuda":
        return settings
    return settings.model_copy(update={"batches": BatchSettings(**asked.get("batches", {}))})


def presets_of(family: str) -> dict[str, Any]:
    package = family_named(family).__module__.rpartition(".")[0]
    return tomllib.loads(resources.files(package).joinpath("presets.toml").read_text("utf-8"))


def _layered(family: str, preset_name: Preset, asked: Mapping[str, Any], source: str, probes: bool = False) -> Any:
    presets = presets_of(family)
    preset = presets[presets["same_as"].get(preset_name, preset_name)]
    backbone, features = preset.pop("default_backbone", None), asked.get("features")
    if backbone and not (isinstance(features, dict) and features.keys() & {"extractor", "model"}):
        preset["features"] = backbone
    train = asked.get("train")
    if train.get("probes", probes) is True if isinstance(train, dict) else probes:
        preset = merged(preset, presets.get("probes", {}))
    variants, step3, usual = preset.pop("variants"), asked.get("step3"), preset["step3"].get("variant", "sol2")
    variant = str(step3.get("variant", usual)) if isinstance(step3, dict) else usual
    layers = (
        {"data": {"coco": ""}},  # captioning needs none
        PRESETS[preset_name],
        preset,
        {"step3": variants.get(variant, variants["sol2"])},  # an unknown variant is reported by the validation
        {table: values for table, values in asked.items() if table not in _foreign_tables(family)},
        {"preset": preset_name},
    )
    values = merged(*layers)
    if isinstance(values["train"], Mapping):
        values["train"] = {**values["train"], "family": family}
    return validated(family_named(family).schema, values, source)


def _foreign_tables(family: str) -> set[str]:
    return set(FAMILY_TABLES) - family_named(family).schema.model_fields.keys()
