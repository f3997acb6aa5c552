"""Which device to use. Importing this module imports torch."""

import os

import torch

from synth.core.errors import UserError


def choose_device(name: str | None = None) -> torch.device:
    """The named device, or a GPU if there is one. Under torchrun, each process takes its own GPU."""
    try:
        device = torch.device(name or _best())
    except RuntimeError:
        raise UserError(f"'{name}' is not a device. Pass --device cpu, cuda, cuda:N or mps.") from None
    if device.type == "cuda" and device.index is None:
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    try:
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError, ImportError):
        raise UserError(f"This machine has no usable device '{device}'. Pass --device cpu.") from None
    if device.type == "cuda":
        torch.cuda.set_device(device)
    return device


def _best() -> str:
    if torch.cuda.is_available():
        return "cuda"
    alone = os.environ.get("WORLD_SIZE", "1") == "1"  # processes cannot sum their gradients on Apple's GPU
    return "mps" if alone and torch.backends.mps.is_available() else "cpu"
