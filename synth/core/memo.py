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
    path = folder / f"{hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:24]}.json"
    with suppress(FileNotFoundError, ValueError):
        return json.loads(path.read_bytes())
    write_json(path, result := compute())
    return result
