"""Small results that are slow to compute, each in a file of its own."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from synth.core.atomic import write_json


def remembered(folder: Path, inputs: object, compute: Callable[[], Any]) -> Any:
    """What `compute` gave for these inputs before, or else what it gives now. Both must suit JSON."""
    if (result := recalled(folder, inputs)) is None:
        remember(folder, inputs, result := compute())
    return result


def recalled(folder: Path, inputs: object) -> Any:
    """None if there is no result yet."""
    with suppress(FileNotFoundError, ValueError):
        return json.loads(_path(folder, inputs).read_bytes())
    return None


def remember(folder: Path, inputs: object, result: object) -> None:
    write_json(_path(folder, inputs), result)


def _path(folder: Path, inputs: object) -> Path:
    return folder / f"{hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:24]}.json"
