"""Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

# Anything else may be markup to some renderer: links, HTML, maths, emoji codes, mentions.
_HARMLESS = re.compile(r"(?:[^\W_]|[ ,.;'’%()×–-])*")


def literal(text: object) -> str:
    """Text for use inside a line. Code spans are the one escape that every renderer respects."""
    line = " ".join(str(text).split())
    if _HARMLESS.fullmatch(line) and "www." not in line.lower():
        return line
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    padding = " " if "`" in line else ""
    return f"{fence}{padding}{line}{padding}{fence}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Every cell is literal. Columns of whole numbers are set to the right."""
    rows = list(rows)
    rules = ["--:" if all(isinstance(row[n], int) for row in rows) else "---" for n in range(len(header))]
    lines = [[_cell(title) for title in header], rules, *([_cell(value) for value in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(value: object) -> str:
    return literal(f"{value:,}" if isinstance(value, int) else value).replace("|", r"\|")
