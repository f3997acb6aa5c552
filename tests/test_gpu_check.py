"""`make gpu-check` runs in CI by itself. These show that it can fail, and that one failure hides nothing else."""

import os
import time

import pytest

from benchmarks.gpu_check.runner import run_checks
from benchmarks.gpu_check.table import Line, as_markdown


class Setup:
    def watched(self, lines):
        return lines


def check(_, ending):
    yield Line("first", plain=0.3, ours=0.1)
    {"error": lambda: 1 / 0, "crash": lambda: os._exit(1), "hang": lambda: time.sleep(600), "none": int}[ending]()


@pytest.mark.slow
def test_a_check_that_fails_crashes_or_hangs_costs_only_its_own_lines():
    checks = {ending: ("tests.test_gpu_check:check", ending) for ending in ("error", "crash", "hang", "none")}
    results = dict(run_checks(checks, ("tests.test_gpu_check:Setup",), 5, 100))
    faults = [[line.fault for line in lines] for lines in results.values()]
    assert faults == [
        [None, "ZeroDivisionError: division by zero"],
        [None, "its process died"],
        [None, "it ran out of time"],
        [None],
    ]
    table = as_markdown(results, 1)
    assert "| none | first | ok |  | 300 ms | 100 ms | 3.0× |  |" in table and "3 of 7 lines FAILED" in table


@pytest.mark.parametrize(("factor", "fault"), [(1.001, None), (1.05, "over 0.01 in fp32"), (float("nan"), "bf16")])
def test_a_result_far_from_the_cpus_fails(factor, fault):
    import torch

    from benchmarks.gpu_check.setup import line_of

    line = line_of("", torch.ones(3), dict.fromkeys(["fp32", "bf16"], torch.ones(3) * factor))
    assert line.fault.endswith(fault) if fault else line.fault is None
