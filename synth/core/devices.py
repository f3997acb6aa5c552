"""Which device to use. Importing this module imports torch."""

import os
import warnings
from functools import cache

import torch

from synth.core import events
from synth.core.errors import Remedy, UserError


def choose_device(name: str | None = None) -> torch.device:
    """The named device, or a GPU if there is one that works. Under torchrun, each process takes its own GPU."""
    try:
        device = torch.device(name or _default_device())
    except RuntimeError:
        raise UserError(
            f"'{name}' is not a device.", Remedy("Pass --device cpu, cuda, cuda:N or mps.", "any-device")
        ) from None
    if device.type == "cuda" and device.index is None:
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    if fault := _fault_of(device):
        raise UserError(
            f"This machine has no usable device '{device}': {fault}.", Remedy("Pass --device cpu.", "any-device")
        )
    if device.type == "cuda":
        torch.cuda.set_device(device)
        # On an H100, torch prefers cuDNN's attention, which builds a plan for each new shape. Decoding has one a step.
        torch.backends.cuda.enable_cudnn_sdp(False)
    return device


@cache  # so that the reason is given once
def _default_device() -> str:
    if os.environ.get("WORLD_SIZE", "1") != "1":  # all processes must choose alike, and cannot sum gradients on mps
        return "cuda" if torch.cuda.is_available() else "cpu"
    name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    if fault := _fault_of(torch.device(name)):
        events.warn(f"Using the CPU, since the GPU ({name}) is not usable: {fault}.")
        return "cpu"
    return name


def _fault_of(device: torch.device) -> str | None:
    """It has to compute something: a card that torch has no kernels for still hands out memory."""
    try:
        with warnings.catch_warnings(action="ignore"):  # torch says the same in many lines
            torch.ones(1, device=device).add(1).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        if "no kernel image" in str(error):
            return f"torch {torch.__version__} has no kernels for this card, so it needs another build of torch"
        return str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
    return None
