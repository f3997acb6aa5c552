"""Which device to use, and at which precision."""

import os
from typing import Literal

import torch

from synth.errors import UserError

Precision = Literal["auto", "fp32", "bf16"]


def choose_device(name: str | None = None) -> torch.device:
    """The named device, or a GPU if there is one. Under torchrun, each process takes its own GPU."""
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
    except RuntimeError:
        raise UserError(f"'{name}' is not a device. Pass --device cpu, cuda or cuda:N.") from None
    if device.type == "cuda" and device.index is None:
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    try:
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError, ImportError):
        raise UserError(f"This machine has no usable device '{device}'. Pass --device cpu.") from None
    if device.type == "cuda":
        torch.cuda.set_device(device)
    return device


def has_fast_bf16(device: torch.device) -> bool:
    """Elsewhere bf16 is emulated, and several times slower than fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    # The torch that detectron2 comes with lacks this function.
    capabilities: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    return device.type == "cpu" and bool(capabilities.get("amx_bf16") or capabilities.get("avx512_bf16"))


def product_dtype(device: torch.device, precision: Precision = "auto") -> torch.dtype:
    """The type in which matrix products run. Weights, cell states and losses stay in fp32."""
    return torch.bfloat16 if precision == "bf16" or (precision == "auto" and has_fast_bf16(device)) else torch.float32


def autocast(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bf16(device))
