"""Extractors' files on disk: where they are, and what they hold. None of this needs torch or detectron2."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from synth.core.errors import UserError
from synth.core.layering import merged

OUR_CONFIG = Path(__file__).with_name("resnext152_c4.yaml")


def located(root: Path, setting: str) -> Path:
    return root / Path(setting).expanduser()


def config_path(root: Path, setting: str | None) -> Path:
    return OUR_CONFIG if setting is None else located(root, setting)


def read_config(path: Path, children: tuple[Path, ...] = ()) -> dict[str, Any]:
    """A detectron2 config on top of its `_BASE_`. detectron2's own reader would run code and fetch addresses."""
    if path.resolve() in children:
        raise UserError(f"{path} is its own _BASE_. Correct the file.")
    try:
        config = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise UserError(f"{path} cannot be read as plain YAML: {cause}. Correct features.config.") from None
    if not isinstance(config, dict):
        raise UserError(f"{path} is not a detectron2 config. Set features.config to a YAML config.")
    bases = config.pop("_BASE_", [])
    paths = [located(path.parent, str(base)) for base in (bases if isinstance(bases, list) else [bases])]
    return merged(*(read_config(base, (*children, path.resolve())) for base in paths), config)


def fingerprint(files: Sequence[Path], config: dict[str, Any] | None = None) -> str:
    digest = hashlib.sha256(yaml.safe_dump(config).encode())
    for path in files:
        try:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise UserError(
                f"The extractor's weights, {path}, cannot be read: {error.strerror}. "
                "Put them there, or correct the [features] settings."
            ) from None
    return digest.hexdigest()[:16]
