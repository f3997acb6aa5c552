"""Batches that fill a CUDA card's memory. Their cost is measured, since it depends on the model and the beam."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import TypeVar

import torch

from synth.core.errors import Remedy, UserError
from synth.core.hardware import is_out_of_memory

Item = TypeVar("Item")
Result = TypeVar("Result")
SHARE_TO_FILL = 0.8  # the rest is for fragmentation, and for a batch of longer captions
FASTEST_GROWTH = 4


class BatchSize:
    """The size that the user has `given` by `setting`, or else the `usual` one.

    On CUDA, `usual` is only a start: the size grows, up to `most`, while memory is free, and halves when it runs out.
    """

    def __init__(self, setting: str, given: int | None, usual: int, device: torch.device, most: int = 0) -> None:
        self.setting, self.size, self._device = setting, given or usual, device
        self._adapts, self._most = device.type == "cuda" and not given, most or usual

    def attempt(self, work: Callable[[int], Result]) -> Result:
        """`work(size)`, which must be safe to run again."""
        while True:
            try:
                return work(self.size)
            except (MemoryError, RuntimeError) as error:
                if not is_out_of_memory(error):
                    raise
                if not self._adapts or self.size == 1:
                    lower = f"Lower it, as with --set {self.setting}={self.size // 2}"
                    advice = lower if self.size > 1 else "Use a smaller model or another device"
                    remedy = Remedy(f"{advice}.", "free-memory")
                    raise UserError(f"Out of memory with {self.setting} = {self.size}.", remedy) from None
            # Only here has the traceback let go of the failed batch's tensors.
            torch.cuda.empty_cache()
            self.size = self._most = self.size // 2

    def map(self, work: Callable[[list[Item]], Result], items: Iterable[Item]) -> Iterator[tuple[list[Item], Result]]:
        """Each batch of `items`, in order, with its result."""
        coming, waiting = iter(items), list[Item]()
        while waiting := [*waiting, *islice(coming, max(0, self.size - len(waiting)))]:
            result, next_size = self.attempt(partial(self._measured, work, waiting))
            yield waiting[: self.size], result
            waiting, self.size = waiting[self.size :], next_size

    def _measured(self, work: Callable[[list[Item]], Result], items: list[Item], size: int) -> tuple[Result, int]:
        """The result for the first `size` items, and the size of the next batch."""
        batch = items[:size]
        if not self._adapts or self.size >= self._most:
            return work(batch), self.size
        torch.cuda.reset_peak_memory_stats(self._device)
        before = torch.cuda.memory_allocated(self._device)
        result = work(batch)
        for_each = max(1, torch.cuda.max_memory_allocated(self._device) - before) / len(batch)
        # What torch has cached is ours to use, though the driver does not count it as free.
        room = torch.cuda.mem_get_info(self._device)[0] + torch.cuda.memory_reserved(self._device) - before
        fitting = int(SHARE_TO_FILL * room / for_each)
        return result, max(self.size, min(fitting, FASTEST_GROWTH * self.size, self._most))
