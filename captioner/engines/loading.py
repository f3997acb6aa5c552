"""A model that is ready to caption, with the user's settings: one from a folder, or the pretrained base."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from captioner.families.model import Model
from captioner.families.presets import apply_users_settings, settings_of, settings_without_workspace
from captioner.families.registry import family_in, family_named, load_model
from captioner.settings import PRETRAINED_FAMILY
from synth.core.layering import merged
from synth.workspace import Workspace, nearest_root


def ready_model(
    folder: Path | None, device: torch.device, workspace: Workspace | None, overrides: Mapping[str, Any] | None = None
) -> Model:
    """Without a folder, the base that `vlm.model` names."""
    root = workspace.root if workspace else nearest_root() or Path.cwd()
    settings = settings_for(folder, workspace, overrides or {})
    if folder:
        model = load_model(folder, device, settings.train.precision, root)
    else:
        model = family_named(PRETRAINED_FAMILY).untrained(settings, root, device)
        model.precision = settings.train.precision
    apply_users_settings(model, settings, merged(workspace.user_settings if workspace else {}, overrides or {}))
    return model


def settings_for(folder: Path | None, workspace: Workspace | None, overrides: Mapping[str, Any]) -> Any:
    family = family_in(folder) if folder else PRETRAINED_FAMILY
    if workspace is None:
        return settings_without_workspace(overrides, family)
    return settings_of(workspace.overridden(overrides) if overrides else workspace, family)
