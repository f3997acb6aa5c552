import argparse
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import gpu_check
from benchmarks.gpu_check.runner import run_checks
from benchmarks.gpu_check.table import as_markdown

SECONDS_IN_ALL, SECONDS_FOR_ONE = 460, 200
HERE = gpu_check.__name__
# Each is a function of a `Setup`, and yields lines. The tests come last, since pytest leaves its fixtures in memory.
CHECKS = {
    "Machine": (f"{HERE}.setup:machine",),
    "vlm: captioning": (f"{HERE}.captioning:check", "vlm"),
    "vlm: three steps": (f"{HERE}.steps:check", "vlm"),
    "vlm: speed": (f"{HERE}.speed:vlm",),
    "updown: captioning": (f"{HERE}.captioning:check", "updown"),
    "updown: three steps": (f"{HERE}.steps:check", "updown"),
    "updown: speed": (f"{HERE}.speed:updown",),
    "Judge": (f"{HERE}.judge:check",),
    "Tests": (f"{HERE}.device_tests:check",),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=gpu_check.__doc__.splitlines()[0])
    parser.add_argument("--device")
    parser.add_argument("--size", choices=["true", "tiny"])
    parser.add_argument("--out", type=Path, default=Path("build/gpu-check.md"))
    options, started = parser.parse_args(), time.monotonic()
    with TemporaryDirectory() as folder:
        # With an empty cache, a check that needs a download fails on every machine, and not only on an offline one.
        os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_CACHE=f"{folder}/hub", XDG_DATA_HOME=f"{folder}/user")
        os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
        setup = f"{HERE}.setup:Setup", folder, options.device, options.size
        results = dict(run_checks(CHECKS, setup, SECONDS_FOR_ONE, SECONDS_IN_ALL))
    report = as_markdown(results, time.monotonic() - started)
    options.out.parent.mkdir(parents=True, exist_ok=True)
    options.out.write_text(report, "utf-8")
    print(f"\n{report}\nThis table is in {options.out}.")
    sys.exit(any(line.fault for lines in results.values() for line in lines))


if __name__ == "__main__":
    main()
