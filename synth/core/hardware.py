"""How a device computes best: at which precision, and on how many rows at once."""

import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, TypeVar

import torch
from torch import Tensor

Item = TypeVar("Item")
Result = TypeVar("Result")
Precision = Literal["auto", "fp32", "bf16"]
BLOCK_VALUES = 2**18  # a megabyte in fp32


def has_fast_bf16(device: torch.device) -> bool:
    """Without hardware for it, bf16 is emulated, and several times slower than fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    # The torch that detectron2 comes with lacks this function.
    capabilities: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    return device.type == "cpu" and bool(capabilities.get("amx_bf16") or capabilities.get("avx512_bf16"))


def compute_dtype(device: torch.device, precision: Precision = "auto") -> torch.dtype:
    """The type in which matrix products run. Weights, cell states and losses stay in fp32."""
    return torch.bfloat16 if precision == "bf16" or (precision == "auto" and has_fast_bf16(device)) else torch.float32


def limit_kernel_caches() -> None:
    """oneDNN and torch cache a kernel for each of 1,024 shapes. Call this before any kernel runs."""
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "64")


def autocast(device: torch.device, dtype: torch.dtype) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16)


def to_device(tensor: Tensor, device: torch.device) -> Tensor:
    """A non-blocking copy is safe only on CUDA: on `mps` the source may be freed before it is read."""
    return tensor.to(device, non_blocking=device.type == "cuda")


def is_out_of_memory(error: Exception) -> bool:
    """By its text, since torch raises a plain RuntimeError on the CPU and on `mps`."""
    return isinstance(error, MemoryError) or bool(re.search("out of memory|can't allocate memory", str(error)))


def can_drop_rows(device: torch.device) -> bool:
    """Finding the finished rows makes the host wait for a GPU, which costs more than carrying them along."""
    return device.type == "cpu"


def in_blocks(work: Callable[..., tuple[Tensor, ...]], values_per_row: int, *rows: Tensor) -> tuple[Tensor, ...]:
    """`work(*rows)`, which treats each row alone. A CPU takes a few at a time, to stay within its cache."""
    size = max(1, BLOCK_VALUES // values_per_row)
    if rows[0].device.type != "cpu" or torch.is_grad_enabled() or len(rows[0]) <= size:
        return work(*rows)
    results = [work(*block) for block in zip(*(tensor.split(size) for tensor in rows), strict=True)]
    return tuple(torch.cat(parts) for parts in zip(*results, strict=True))


def parallel_map(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Divides the CPU's cores among the items. Cores that share one item wait for each other after every layer."""
    cores = torch.get_num_threads()
    if (workers := min(cores, len(items))) < 2:
        return [*map(work, items)]
    try:
        with ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(cores // workers,)) as pool:
            return list(pool.map(work, items))
    finally:
        torch.set_num_threads(cores)  # threads that start later take the number that was set last
