"""A workspace's settings for a family: its preset, then `psnoc.toml`, then `--set`."""

import tomllib
from importlib import resources
from typing import Any

from captioner.families.model import DEFAULT_FAMILY, Model
from captioner.families.registry import family_named
from synth.core.layering import merged, validated
from synth.settings import CAPTIONER_TABLES, PRESETS
from synth.workspace import Workspace


def settings_of(workspace: Workspace, family: str = DEFAULT_FAMILY) -> Any:
    """An instance of the family's own `Settings`. Other families' tables are passed over."""
    schema = family_named(family).schema
    presets = resources.files(family_named(family).__module__.rpartition(".")[0]).joinpath("presets.toml")
    preset = tomllib.loads(presets.read_text())[workspace.preset]
    variants, foreign = preset.pop("variants"), set(CAPTIONER_TABLES) - schema.model_fields.keys()
    step3 = workspace.user_settings.get("step3")
    variant = str(step3.get("variant", "sol2")) if isinstance(step3, dict) else "sol2"
    layers = (
        PRESETS[workspace.preset],
        preset,
        {"step3": variants.get(variant, variants["sol2"])},  # an unknown variant is reported by the validation
        {table: values for table, values in workspace.user_settings.items() if table not in foreign},
        {"preset": workspace.preset},
    )
    return validated(schema, merged(*layers), workspace.settings_source)


def apply_users_decoding(model: Model, workspace: Workspace) -> None:
    """A model decodes as it was trained to, but for the keys that the user has set."""
    decoding = settings_of(workspace, model.family).decoding
    asked = decoding.model_dump(include=set(workspace.user_settings.get("decoding", {})))
    model.decoding = model.decoding.model_copy(update=asked)
