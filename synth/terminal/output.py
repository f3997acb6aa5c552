"""What commands print. Results go to stdout, and the next command to stderr."""

import json
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from synth.core.stderr import stderr

# Markup is off because captions and file names are users' text.
stdout = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(text: str) -> None:
    stdout.print(text)


def next_step(command: str) -> None:
    stderr.print(f"Next: {command}", style="bold")


def print_json(value: object) -> None:
    print(json.dumps(value, indent=1))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    table = Table(*header, title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(
            *("–" if cell is None else f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
        )
    # A log has no width to fit, and a squeezed table would cut its cells short.
    (stdout if stdout.is_terminal else Console(markup=False, emoji=False, highlight=False, width=200)).print(table)
