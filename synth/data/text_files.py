"""Users' text files, plain or gzipped, up to a stated size."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from synth.core.errors import UserError

MAX_FILE_BYTES = 1 << 30  # COCO's largest, instances_train2017.json, is under half of this


def json_lines(text: str, path: Path) -> Iterator[Any]:
    if text.lstrip().startswith("["):
        raise UserError(f"{path} holds a JSON list, not JSON lines. Put one object on each line, with no brackets.")
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if line.strip():
            try:
                yield json.loads(line)
            except (ValueError, RecursionError) as error:
                raise UserError(f"{path}, line {number}, is not JSON: {error}. Put one object on each line.") from None


def read_text(path: Path) -> str:
    too_large = f"{path} is past the limit of {MAX_FILE_BYTES:,} bytes for one file. Divide it into several."
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(too_large)
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise UserError(too_large)
        return data.decode(json.detect_encoding(data))
    except FileNotFoundError:
        raise UserError(f"{path} does not exist. Check the path.") from None
    except UnicodeDecodeError as error:
        raise UserError(
            f"{path} is not Unicode text (see byte {error.start:,}). Save it as UTF-8; if it is gzipped, name it *.gz."
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{path} cannot be read: {error}. Replace it with a whole copy.") from None
