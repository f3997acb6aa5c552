"""What commands show. Results go to stdout; notes and progress go to stderr."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table

T = TypeVar("T")
SECONDS_BETWEEN_LOG_LINES = 15

# Markup is off because captions and file names are users' text.
stdout = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
stderr = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def say(text: str) -> None:
    stdout.print(text)


def note(text: str) -> None:
    stderr.print(text)


def warn(text: str) -> None:
    stderr.print(f"Warning: {text}", style="yellow")


def next_step(command: str) -> None:
    stderr.print(f"Next: {command}", style="bold")


def command_for_first_pairs(novel: Sequence[str]) -> str:
    return "synth generate" if novel else "synth add NAME --photos DIR"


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


@contextmanager
def progress(description: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yield `advance(n)`. A terminal gets a bar with an estimate, and a log gets a line now and then."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    bar = Progress(*columns, console=stderr, transient=True, redirect_stdout=False, disable=not stderr.is_terminal)
    task = bar.add_task(description, total=total, completed=done)
    started = logged = time.monotonic()
    count = done

    def advance(amount: int) -> None:
        nonlocal count, logged
        count += amount
        bar.advance(task, amount)
        now = time.monotonic()
        if not stderr.is_terminal and now - logged > SECONDS_BETWEEN_LOG_LINES and count > done:
            logged = now
            left = timedelta(seconds=round((now - started) * max(0, total - count) / (count - done)))
            note(f"{description}: {count:,}/{total:,}, about {left} left")

    if stderr.is_terminal:
        with bar:
            yield advance
    else:
        yield advance


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    if total is None:
        items = items if isinstance(items, Sized) else list(items)
        assert isinstance(items, Sized)
        total = len(items)
    with progress(description, total) as advance:
        for item in items:
            yield item
            advance(1)
