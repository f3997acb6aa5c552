"""Shows events on stderr. A terminal gets a bar with an estimate, and a log gets a line now and then."""

import time
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

SECONDS_BETWEEN_LOG_LINES = 15

# Markup is off because captions and file names are users' text.
stderr = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


class StderrDisplay:
    """For one message, or for one task from its start to its end."""

    _task: TaskID
    _started = _logged = 0.0

    def show(self, kind: str, text: str, done: int, total: int) -> None:
        if kind == "note":
            stderr.print(text)
        elif kind == "warning":
            stderr.print(f"Warning: {text}", style="yellow")
        elif kind == "start":
            self._start(text, done, total)
        elif self._bar:
            self._bar.update(self._task, completed=done)
            if kind == "end":
                self._bar.stop()
        elif kind == "advance" and done > self._first and time.monotonic() - self._logged > SECONDS_BETWEEN_LOG_LINES:
            self._logged = time.monotonic()
            left = (self._logged - self._started) * max(0, total - done) / (done - self._first)
            stderr.print(f"{text}: {done:,}/{total:,}, about {timedelta(seconds=round(left))} left")

    def _start(self, task: str, done: int, total: int) -> None:
        self._first, self._bar = done, None
        self._started = self._logged = time.monotonic()
        if stderr.is_terminal:
            title = TextColumn("{task.description}", markup=False)
            columns = title, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
            self._bar = Progress(*columns, console=stderr, transient=True, redirect_stdout=False)
            self._task = self._bar.add_task(task, total=total, completed=done)
            self._bar.start()
