"""Runs the checks in a worker process. One that fails, hangs or crashes costs only its own lines."""

import multiprocessing
import pkgutil
import sys
import time
import traceback
from collections.abc import Iterator, Mapping
from multiprocessing.connection import Connection
from typing import Any

from benchmarks.gpu_check.table import Line

Call = tuple[Any, ...]  # "module:function", then its arguments. By name, so that a missing library fails one check.
SPAWN = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
SECONDS_TO_EXIT = 3


def run_checks(
    checks: Mapping[str, Call], setup: Call, seconds_for_one: float, seconds_in_all: float
) -> Iterator[tuple[str, list[Line]]]:
    """Each check gets the result of `setup` first. After an error the worker is replaced, since CUDA's errors stick."""
    waiting, deadline = list(checks), time.monotonic() + seconds_in_all
    while waiting and time.monotonic() < deadline:
        receiver, sender = SPAWN.Pipe(duplex=False)
        worker = SPAWN.Process(target=_work, args=([checks[name] for name in waiting], setup, sender))
        worker.start()
        sender.close()
        try:
            whole = True
            while waiting and whole:
                print(f"{(name := waiting.pop(0))} ...", file=sys.stderr, flush=True)
                lines, whole = _collect(receiver, min(deadline, time.monotonic() + seconds_for_one))
                yield name, lines
        finally:
            worker.join(SECONDS_TO_EXIT)
            worker.kill()
            worker.join()
    for name in waiting:
        yield name, [Line("", fault="no time was left for it")]


def _collect(receiver: Connection, deadline: float) -> tuple[list[Line], bool]:
    """One check's lines, and whether it ran to its end."""
    lines = []
    try:
        while receiver.poll(max(0, deadline - time.monotonic())):
            if not isinstance(message := receiver.recv(), Line):
                return ([*lines, Line("", fault=message)], False) if message else (lines, True)
            lines.append(message)
    except EOFError:
        return [*lines, Line("", fault="its process died")], False
    return [*lines, Line("", fault="it ran out of time")], False


def _work(checks: list[Call], setup: Call, sender: Connection) -> None:
    """Sends each check's lines and then None, or else the error that stopped it."""
    try:
        shared = pkgutil.resolve_name(setup[0])(*setup[1:])
        for name, *arguments in checks:
            for line in shared.watched(pkgutil.resolve_name(name)(shared, *arguments)):
                sender.send(line)
            sender.send(None)
    except Exception as error:
        traceback.print_exc()
        sender.send(f"{type(error).__name__}: {' '.join(str(error).split()):.200}")
