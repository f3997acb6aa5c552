"""A model that is ready to caption, with the user's settings: one from a folder, or the pretrained base."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from captioner.families.model import Model
from captioner.families.presets import apply_users_settings, settings_of, settings_without_workspace
from captioner.families.registry import family_in, family_named, load_model
from captioner.settings import PRETRAINED_FAMILY, CaptioningSettings
from synth.core.layering import merged, validated
from synth.workspace import Workspace, nearest_root


def root_of(workspace: Workspace | None) -> Path:
    """The folder from which the paths in a model's settings count."""
    return workspace.root if workspace else nearest_root() or Path.cwd()


def ready_model(
    folder: Path | None, device: torch.device, workspace: Workspace | None, overrides: Mapping[str, Any] | None = None
) -> Model:
    """Without a folder, the base."""
    family = family_in(folder) if folder else PRETRAINED_FAMILY
    asked, root = overrides or {}, root_of(workspace)
    if folder is None:  # the presets' base is for tuning, and `vlm.model` wins only where the user set it
        users = merged(workspace.user_settings if workspace else {}, asked)
        everyday = validated(CaptioningSettings, users.get("captioning", {}), "psnoc.toml or --set", "captioning")
        asked = merged({"vlm": {"model": everyday.model}}, {"vlm": users.get("vlm", {})}, asked)
    if workspace:
        workspace = workspace.overridden(asked) if asked else workspace
        settings, asked = settings_of(workspace, family), workspace.user_settings
    else:
        settings = settings_without_workspace(asked, family)
    if folder:
        model = load_model(folder, device, settings.train.precision, root)
    else:
        model = family_named(family).untrained(settings, root, device)
        model.precision = settings.train.precision
    apply_users_settings(model, settings, asked)
    return model
