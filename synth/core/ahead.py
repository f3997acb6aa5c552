"""Reads and prepares photos in worker threads, so that a GPU never waits for one. Decoders release the GIL."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")


def ahead(work: Callable[[Item], Result], items: Iterable[Item], count: Callable[[], int]) -> Iterator[Result]:
    """`map(work, items)`, with `count()` results under way while the caller uses those before them."""
    cores, coming = torch.get_num_threads(), deque[Future[Result]]()
    workers = ThreadPoolExecutor(initializer=torch.set_num_threads, initargs=(1,))
    try:
        for item in items:
            coming.append(workers.submit(work, item))
            while len(coming) > count():
                yield coming.popleft().result()
        while coming:
            yield coming.popleft().result()
    finally:
        workers.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)  # threads that start later take the number that was set last
