"""The choice of a device, and that the stand-in device refuses what a real one does."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch.nn import functional

from synth import listening
from synth.core.devices import choose_device
from synth.core.errors import UserError
from tests.stand_in_device import stand_in


def clipped(tensor):
    tensor.requires_grad_().sum().backward()
    return torch.nn.utils.clip_grad_norm_([tensor], 1, foreach=True)


REFUSED_BY_BOTH = {
    "sum": lambda there: there + torch.ones(7),
    "view": lambda there: torch.cat([there[0].T, torch.ones(7, 7)]),
    "layer": lambda there: torch.nn.Linear(7, 1)(there),
    "input": lambda there: torch.nn.Linear(7, 1).to(there.device)(torch.ones(7)),
    "index": lambda there: torch.ones(3)[there[0, 0].long()],
    "numpy": lambda there: there.numpy(),
    "array": np.asarray,
    "thread": lambda there: ThreadPoolExecutor(1).submit(lambda: there.numpy()).result(),
}
REFUSED_BY_MPS = {
    "double": lambda there: there.double(),
    "moved double": lambda there: torch.from_numpy(np.ones(2)).to(there.device),
    "foreach": clipped,
    "pooling": lambda there: functional.adaptive_avg_pool2d(there, 4),
}


@pytest.mark.parametrize("kind", ["cuda", "mps"])
@pytest.mark.parametrize("case", REFUSED_BY_BOTH | REFUSED_BY_MPS)
def test_the_stand_in_refuses_what_its_device_does(kind, case):
    work = (REFUSED_BY_BOTH | REFUSED_BY_MPS)[case]
    with stand_in(kind):
        work(torch.ones(1, 7, 7))
        there = torch.ones(1, 7, 7, device=kind)
        if kind == "cuda" and case in REFUSED_BY_MPS:
            assert work(there).device.type == kind
        else:
            with pytest.raises((RuntimeError, TypeError), match=r"same device|Tensor\.cpu|float64|foreach|divisible"):
                work(there)


@pytest.mark.parametrize("kind", ["cuda", "mps"])
def test_a_gpu_is_chosen_by_itself(kind):
    with stand_in(kind):
        assert choose_device().type == kind


def test_a_card_without_kernels_gives_way_to_the_cpu_in_one_line():
    heard = []
    with stand_in("cuda", has_kernels=False), listening(lambda event: heard.append(event.text)):
        assert choose_device().type == choose_device().type == "cpu"
        with pytest.raises(UserError, match=r"no kernels for this card.*--device cpu"):
            choose_device("cuda")
    [line] = heard
    assert "Using the CPU" in line and "no kernels for this card" in line and "\n" not in line
