"""Working as one of several processes under torchrun. Alone, every function here is trivial."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist

from synth.core.errors import UserError

T = TypeVar("T")
R = TypeVar("R")
LONGEST_WAIT = timedelta(hours=6)  # the others wait while one extracts its share or runs Java


@contextmanager
def joined(device: torch.device) -> Iterator[None]:
    """Join the other processes that torchrun started, if there are any."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1 or dist.is_initialized():
        yield
        return
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=LONGEST_WAIT)
    try:
        yield
    finally:
        dist.destroy_process_group()


def rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def count() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


def is_leader() -> bool:
    """The leader alone writes a run's files."""
    return rank() == 0


def my_share(items: Sequence[T]) -> Sequence[T]:
    return items[rank() :: count()]


def gather(value: T) -> list[T]:
    """Every process's value, by rank. It also waits for them all."""
    if count() == 1:
        return [value]
    values: list[Any] = [None] * count()
    with _with_the_others():
        dist.all_gather_object(values, value)
    return values


def wait_for_all() -> None:
    gather(None)


def map_shared(work: Callable[[Sequence[T]], list[R]], items: Sequence[T]) -> list[R]:
    """Each process works on its share of `items`, and all get every result, in order."""
    shares = gather(work(my_share(items)))
    return [shares[index % len(shares)][index // len(shares)] for index in range(len(items))]


def sum_in_place(tensors: Sequence[torch.Tensor]) -> None:
    if count() > 1:
        with _with_the_others():
            for pending in [dist.all_reduce(tensor, async_op=True) for tensor in tensors]:
                pending.wait()


@contextmanager
def _with_the_others() -> Iterator[None]:
    """No caller may try again after an error here, since the processes would then be out of step."""
    try:
        yield
    except RuntimeError as error:
        cause = str(error).strip().partition("\n")[0].rpartition("] ")[2].partition(". ")[0]
        raise UserError(
            f"Process {rank()} has lost the others ({cause}). Start them again with the same command, which resumes."
        ) from error
