"""Painting on several cores."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Self

import cv2

from synth.core.errors import Remedy, UserError
from synth.generation.painter import Painter, Unreadable
from synth.generation.parcels import Packer, Parcel
from synth.generation.records import Plan
from synth.pairs.rows import PairRow, row_of
from synth.quality.lighting import load_albumentations

PLANS_PER_TASK = 16
SECONDS_PER_TASK = 0.5  # of waiting for its plans, so that progress shows while the models hold them up
TASKS_PER_WORKER = 6  # queued ahead, so that workers stay busy while the store is written
MOST_DEFAULT_WORKERS = 8


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, MOST_DEFAULT_WORKERS)


class Workers:
    """Paints plans in their order. Processes start only once there is something to paint."""

    def __init__(self, painter: Painter, count: int) -> None:
        self.painter, self.count = painter, count
        self._pool: ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        # OpenCV's own threads gain nothing on pictures this small, and do not survive a fork.
        self._opencv_threads = cv2.getNumThreads()
        cv2.setNumThreads(1)
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)
        cv2.setNumThreads(self._opencv_threads)

    def paint(self, plans: Iterable[Plan]) -> Iterator[tuple[Plan, PairRow | Unreadable]]:
        tasks = _tasks(plans)
        if self.count == 1:
            yield from ((plan, _painted(self.painter, plan)) for task in tasks for plan in task)
            return
        running: deque[tuple[list[Plan], Future[list[PairRow | Unreadable]]]] = deque()
        packer = Packer()
        try:
            for task in tasks:
                running.append((task, self._started(task[0]).submit(_paint, list(map(packer.packed, task)))))
                while running and (running[0][1].done() or len(running) >= TASKS_PER_WORKER * self.count):
                    oldest, future = running.popleft()
                    yield from zip(oldest, future.result(), strict=True)
            for task, future in running:
                yield from zip(task, future.result(), strict=True)
        except BrokenProcessPool:
            raise UserError(
                "A worker was killed, perhaps for want of memory.",
                Remedy("Run the same command again with fewer --workers.", "free-memory"),
            ) from None

    def _started(self, first: Plan) -> ProcessPoolExecutor:
        if self._pool is None:
            forking = sys.platform == "linux"
            if forking and first.recipe == "clean":
                load_albumentations()  # one slow import that all workers share
            context = multiprocessing.get_context("fork" if forking else "spawn")
            self._pool = ProcessPoolExecutor(self.count, context, initializer=_start_worker, initargs=(self.painter,))
        return self._pool


def _tasks(plans: Iterable[Plan]) -> Iterator[list[Plan]]:
    task: list[Plan] = []
    begun = time.monotonic()
    for plan in plans:
        task.append(plan)
        if len(task) == PLANS_PER_TASK or time.monotonic() - begun > SECONDS_PER_TASK:
            yield task
            task, begun = [], time.monotonic()
    if task:
        yield task


_painter: Painter


def _start_worker(painter: Painter) -> None:
    global _painter
    _painter = painter
    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would otherwise wait for ever after `kill -9`."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _paint(parcels: list[Parcel]) -> list[PairRow | Unreadable]:
    return [_painted(_painter, parcel.opened()) for parcel in parcels]


def _painted(painter: Painter, plan: Plan) -> PairRow | Unreadable:
    result = painter.paint(plan)
    return result if isinstance(result, Unreadable) else row_of(result)
