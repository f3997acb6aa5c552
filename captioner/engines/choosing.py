"""Which engine the user means."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from captioner.engines.address import Address
from captioner.engines.engine import Engine
from captioner.engines.generate import GenerateEngine
from captioner.engines.local import DESCRIPTION_FILE, LocalEngine
from captioner.engines.prompting import Prompter
from captioner.engines.server import ServerEngine
from captioner.settings import CaptioningSettings
from synth.core.errors import UserError
from synth.core.pretrained import Pretrained
from synth.workspace import SETTINGS_FILE, Workspace, nearest_root

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def is_for_transformers(folder: Path) -> bool:
    return (folder / "config.json").is_file() and not (folder / DESCRIPTION_FILE).is_file()


def is_psnocs(folder: Path) -> bool:
    """Any other folder should hold a trained model or taught names, and is refused if it does not."""
    return folder.is_dir() and not is_for_transformers(folder)


def chosen_engine(
    folder: Path | None,
    device: str | None,
    workspace: Workspace | None,
    overrides: Mapping[str, Any],
    *,
    model: str | None,
    server: str | None,
    prompt: str | None,
) -> Engine:
    """`folder` holds a model. `captioning.server` counts only where no model or server is named."""
    settings = CaptioningSettings.of(workspace.user_settings if workspace else {}, overrides)
    root = workspace.root if workspace else nearest_root() or Path.cwd()
    if prompt is not None and not prompt.strip():
        raise UserError("The prompt is empty. Give --prompt a question or an instruction, or leave it out.")
    prompt = (prompt or settings.prompt).strip() or None
    prompter = Prompter(prompt, settings.longest_side, root)
    if folder and (model or server is not None):
        raise UserError(f"{folder} is a model, so it needs no other model and no server. Name only one of them.")
    if server is not None:
        address = Address.parsed(server)
        if settings.server and settings.server_model and Address.parsed(settings.server) != address:
            settings = settings.model_copy(update={"server_model": ""})  # it is a model of the other server
        return ServerEngine(address, model, prompter, settings)
    if model:
        return GenerateEngine(_located(model), device, prompter, root)
    if settings.server and not folder:
        typed = CaptioningSettings.of(workspace.overrides if workspace else {}, overrides).server
        if not ((address := Address.parsed(settings.server)).is_local or typed):
            cause = f"{root / SETTINGS_FILE} names {address}, which is not on this machine"
            raise UserError(f"{cause}. If the photos may go there, pass --server {address}.")
        return ServerEngine(address, None, prompter, settings)
    return LocalEngine(folder, device, workspace, overrides, prompt)


def _located(model: str) -> str:
    """A mistyped path is not looked up on the hub."""
    if (path := Path(model).expanduser()).is_dir():
        return str(path.resolve())
    if _HUB_NAME.fullmatch(model) and not (path.parent.is_dir() and Pretrained(model).revision is None):
        return model
    raise UserError(
        f"'{model}' is no folder, and no name on the hub such as Qwen/Qwen3-VL-2B-Instruct. "
        "Check it. For a model of Ollama or another server, add --server URL."
    )
