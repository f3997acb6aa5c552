"""METEOR and SPICE, which are Java programs that pycocoevalcap wraps.

Each runs in a process group of its own under a time limit, because the wrappers can wait for ever once Java dies.
"""

import importlib.util
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from captioner.metrics.cider import Floats
from captioner.metrics.overlap import Tokens

JAVA_METRICS = ("meteor", "spice")
SPICE_FILES = ("stanford-corenlp-3.6.0.jar", "stanford-corenlp-3.6.0-models.jar")
FIRST_WITHOUT_NASHORN = 15
START_SECONDS = 300.0
SECONDS_PER_PHOTO = {"meteor": 0.05, "spice": 1.0}

Subset = tuple[Sequence[Tokens], Sequence[Sequence[Tokens]]]  # captions, and each one's references


class MetricUnavailable(Exception):
    """A metric could not run. The message is the reason."""


def java_metric_obstacles() -> dict[str, str]:
    """Why METEOR or SPICE cannot run here, as far as can be told without running them."""
    package = importlib.util.find_spec("pycocoevalcap")
    if package is None or not package.submodule_search_locations:
        return dict.fromkeys(JAVA_METRICS, "pycocoevalcap is not installed. Run `pip install pycocoevalcap`.")
    if shutil.which("java") is None:
        return dict.fromkeys(JAVA_METRICS, "There is no `java` on the PATH. Install a Java runtime.")
    if (major := _java_version(shutil.which("java"))) >= FIRST_WITHOUT_NASHORN:
        return {
            "spice": f"SPICE needs the Nashorn engine, which Java {major} lacks. Put Java 8 or 11 first on the PATH."
        }
    library = Path(next(iter(package.submodule_search_locations)), "spice", "lib")
    if not all((library / name).is_file() for name in SPICE_FILES):
        remedy = "To download them, run `python -m pycocoevalcap.spice.get_stanford_models`."
        return {"spice": f"Stanford CoreNLP 3.6.0 and its models are not in pycocoevalcap's spice/lib. {remedy}"}
    return {}


@cache
def _java_version(java: str | None) -> int:
    """0 if it does not say. Java 8 calls itself 1.8."""
    with suppress(OSError, subprocess.TimeoutExpired):
        said = subprocess.run(
            [java or "java", "-version"], capture_output=True, timeout=20, stdin=subprocess.DEVNULL
        ).stderr
        if found := re.search(rb'version "(?:1\.)?(\d+)', said):
            return int(found[1])
    return 0


def _end_with_children(worker: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(worker.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(worker.pid, signal.SIGKILL)
    worker.wait()


def java_scores(metric: str, subsets: Sequence[Subset], resamples: int = 0) -> list[Floats]:
    """For each subset, its score from 0 to 1 and then the score of each resample. Raises MetricUnavailable."""
    if reason := java_metric_obstacles().get(metric):
        raise MetricUnavailable(reason)
    limit = START_SECONDS + SECONDS_PER_PHOTO[metric] * sum(len(captions) for captions, _ in subsets)
    with tempfile.TemporaryDirectory(prefix="psnoc-") as scratch:
        request, answer, log = (Path(scratch, name) for name in ("request.json", "answer.json", "log.txt"))
        request.write_text(json.dumps({"metric": metric, "subsets": subsets, "resamples": resamples}))
        command = [sys.executable, "-P", "-m", "captioner.metrics.java_worker", str(request), str(answer)]
        with log.open("wb") as output:
            worker = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
            )
        try:
            worker.wait(limit)
        except subprocess.TimeoutExpired:
            raise MetricUnavailable(f"Java gave no answer within {limit:.0f} seconds, and was stopped.") from None
        finally:
            _end_with_children(worker)
        if worker.returncode != 0:
            raise MetricUnavailable(f"Java failed: {_cause(log.read_text(errors='replace'))}")
        return [np.array(scores, np.float64) for scores in json.loads(answer.read_text())]


def _cause(log: str) -> str:
    lines = [line.strip() for line in log.splitlines() if line.strip() and "Picked up" not in line]
    errors = [line for line in lines if "Exception" in line or "Error" in line]
    return (errors or lines or ["it stopped without a message."])[0][:300]
