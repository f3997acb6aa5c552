"""Users' text files, plain or gzipped, up to a stated size."""

import gzip
import io
import json
import locale
import sys
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from synth.core.errors import UserError

MAX_FILE_BYTES = 1 << 30  # COCO's largest, instances_train2017.json, is under half of this
_PIECE = 1 << 18
# Excel and Notepad save in the code page of the machine, which elsewhere is taken to be the Western one.
_CODE_PAGE = locale.getencoding() if sys.platform == "win32" else "cp1252"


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
    return decoded(read_bytes(path), path)[0]


def read_bytes(path: Path) -> bytes:
    too_large = f"{path} is past the limit of {MAX_FILE_BYTES:,} bytes for one file. Divide it into several."
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(too_large)
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            pieces = iter(lambda: file.read(_PIECE), b"")  # one read of the limit would reserve that much memory
            data = b"".join(islice(pieces, MAX_FILE_BYTES // _PIECE + 1))
    except FileNotFoundError:
        raise UserError(f"{path} does not exist. Check the path.") from None
    except PermissionError:
        raise UserError(f"{path} may not be read. Check its permissions, or close the program that holds it.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{path} cannot be read: {error}. Replace it with a whole copy.") from None
    if len(data) > MAX_FILE_BYTES:
        raise UserError(too_large)
    return data


def decoded(data: bytes, path: Path) -> tuple[str, str]:
    """The text, and the codec that writes it back in the same form."""
    # With these options the first encoding that fits wins. Guessing by language misreads a short caption's accents.
    encodings = ["utf_8", "utf_16", "utf_32", _CODE_PAGE]
    match = from_bytes(data, 1, 1, threshold=100, cp_isolation=encodings, preemptive_behaviour=False).best()
    if match is None or "\0" in str(match):
        cause = "has NUL bytes" if match else "is in no known encoding"
        raise UserError(f"{path} {cause}. Save it as UTF-8; if it is gzipped, name it *.gz.")
    return str(match), "utf_8_sig" if match.bom and match.encoding == "utf_8" else match.encoding
