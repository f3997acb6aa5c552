"""Reading the lines of `synth rewrite --jsonl`."""

import io
from collections.abc import Iterator
from typing import BinaryIO

from pydantic import BaseModel, ValidationError

from synth.core.errors import UserError

MAX_LINE_BYTES = 1_000_000
_EXAMPLE = '{"caption": "A cake on a plate.", "candidate": "cake", "novel": "pizza"}'


class _Line(BaseModel):
    caption: str | None
    candidate: str | None = None
    novel: str | None = None


def read_requests(stream: BinaryIO, candidate: str | None, novel: str | None) -> Iterator[tuple[str, str, str]]:
    """Yield (caption, candidate, novel) for each line that is not blank. A line's own objects win over those given."""
    lines = io.TextIOWrapper(stream, "latin-1")  # splits at any line end, and keeps each byte
    for number, raw in enumerate(iter(lambda: lines.readline(MAX_LINE_BYTES + 1), ""), 1):
        place, data = f"Line {number} of the input", raw.encode("latin-1")
        if len(data) > MAX_LINE_BYTES:
            raise UserError(f"{place} is over {MAX_LINE_BYTES:,} bytes long. Write one caption a line: {_EXAMPLE}")
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise UserError(f"{place} is not UTF-8. Save the file as UTF-8.") from None
        if not text.strip():
            continue
        try:
            line = _Line.model_validate_json(text)
        except ValidationError as error:
            fault = error.errors()[0]
            key = "".join(f"'{part}': " for part in fault["loc"])
            raise UserError(f"{place}: {key}{fault['msg']}. Write each line as {_EXAMPLE}") from None
        old, new = line.candidate or candidate, line.novel or novel
        if not old or not new:
            missing = "novel" if old else "candidate"
            raise UserError(f"{place} has no '{missing}'. Add it to the line, or pass --{missing}.")
        yield line.caption or "", old, new
