"""The families by name, and the folder of safetensors and JSON in which a model of any of them is stored."""

import json
import pkgutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel
from safetensors import SafetensorError

from captioner.families.model import Model
from captioner.settings import DEFAULT_FAMILY, DecodingSettings
from synth.core.atomic import write_json
from synth.core.errors import Remedy, UserError, refuse_newer_format
from synth.core.hardware import Precision, is_out_of_memory

FAMILIES = {"updown": "captioner.families.updown.model:UpDownModel", "vlm": "captioner.families.vlm.model:VlmModel"}
DESCRIPTION_FILE = "model.json"
# The nth turns a description of format n into the next. They run in memory, since a model's folder may be read-only.
MIGRATIONS: tuple[Callable[[dict[str, Any]], dict[str, Any]], ...] = (
    lambda stored: {"family": "updown", "pretrained": {}, **stored},
    lambda stored: {"untuned": False, "kinds": [], **stored},
)
FORMAT = len(MIGRATIONS) + 1


class _Common(BaseModel, from_attributes=True):
    decoding: DecodingSettings
    strips_endings: bool
    read_held_out_captions: bool
    novel: dict[str, tuple[str, ...]]
    pretrained: dict[str, list[str]]


def family_named(name: str = DEFAULT_FAMILY) -> type[Model]:
    if name not in FAMILIES:
        raise UserError(f"'{name}' is not a family of captioners. Choose {', '.join(FAMILIES)}, or upgrade psnoc.")
    family: type[Model] = pkgutil.resolve_name(FAMILIES[name])
    return family


def save_model(model: Model, folder: Path) -> None:
    common = _Common.model_validate(model).model_dump(mode="json")
    write_json(folder / DESCRIPTION_FILE, {"format": FORMAT, "family": model.family, **common, **model.write(folder)})


def family_in(folder: Path) -> str:
    with _reading(folder) as stored:
        return str(stored["family"])


def load_model(folder: Path, device: torch.device, precision: Precision = "auto", root: Path = Path()) -> Model:
    """The paths in its settings count from `root`."""
    with _reading(folder) as stored:
        family, common = family_named(stored["family"]), _Common.model_validate(stored)
        _present(folder / family.weights_file)
        model = family.read(folder, stored, device, precision, root)
    vars(model).update(common, precision=precision, pretrained=common.pretrained | model.pretrained)
    return model


def load_parameters(folder: Path, descendant: Model, root: Path) -> list[torch.Tensor]:
    with _reading(folder) as stored:
        return descendant.parameters_in(folder, stored, root)


@contextmanager
def _reading(folder: Path) -> Iterator[dict[str, Any]]:
    try:
        stored = json.loads(_present(folder / DESCRIPTION_FILE).read_bytes())
        refuse_newer_format(folder, stored["format"], FORMAT)
        for migration in MIGRATIONS[stored["format"] - 1 :]:
            stored = migration(stored)
        yield stored
    except (ValueError, TypeError, SafetensorError, KeyError, RuntimeError) as error:
        if is_out_of_memory(error):
            raise UserError(
                f"Out of memory while loading {folder}.",
                Remedy("Free the device, or pass --device cpu.", "free-memory"),
            ) from None
        cause = " ".join(str(error).split())[:200]
        raise UserError(f"The model in {folder} is damaged ({cause}). Copy the whole folder again.") from None


def _present(path: Path) -> Path:
    if not path.is_file():
        raise UserError(f"{path.parent} has no {path.name}. Name a model's folder, such as runs/default/step1/model.")
    return path
