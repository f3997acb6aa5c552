"""The tests that need a GPU and no download. A CPU runs the quickest of their twins."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pytest

from benchmarks.gpu_check.setup import Setup
from benchmarks.gpu_check.table import Line

TESTS = Path(__file__).parents[2] / "tests"
FILES = (
    "captioner/decoding/test_search.py",
    "captioner/families/test_updown.py",
    "captioner/vlm/test_decoder.py",
    "captioner/vlm/test_on_a_gpu.py",
    "synth/core/test_batching.py",
)


class Outcomes:
    def __init__(self) -> None:
        self.counts = Counter[str]()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.counts[report.outcome] += report.when == "call" or not report.passed


def check(setup: Setup) -> Iterator[Line]:
    chosen = (
        "cuda or real_card or (on_a_gpu and not real_model)"
        if setup.device.type == "cuda"
        else "cpu and (search or updown)"
    )
    options = [
        "-q",
        "--disable-warnings",
        "-p",
        "no:cacheprovider",
        "--basetemp",
        str(setup.folder / "tests"),
        "-k",
        chosen,
    ]
    status = pytest.main([*options, *(str(TESTS / file) for file in FILES)], [outcomes := Outcomes()])
    summary = ", ".join(f"{count} {outcome}" for outcome, count in (+outcomes.counts).items()) or "none ran"
    yield Line(f"On {setup.device.type}", summary, summary if status or outcomes.counts["skipped"] else None)
