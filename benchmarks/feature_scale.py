"""A training step's time and the loader's private memory, as the feature store grows tenfold.

    python -m benchmarks.feature_scale

Each size runs in its own process, on random features of preset small's shape, read from a real store. The loader is a
thread of that process. Private memory is Linux's RssAnon: mapped features count as shared file pages.
"""

import multiprocessing
import re
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import torch

from captioner.families.updown.network import UpDown
from captioner.families.updown.settings import ModelSettings
from captioner.features.store import FeatureStore
from captioner.settings import TrainSettings
from captioner.training.mixture import Mixture
from captioner.training.objectives import CrossEntropy, TokenizedCaption
from captioner.training.update import new_optimizer, prefetched, update

SAMPLE_PHOTOS, REGIONS, WIDTH, WORDS, BATCH, STEPS = 3601, 17, 384, 1700, 64, 50


def fill(folder: Path, photos: int) -> None:
    store, generator = FeatureStore(folder), np.random.default_rng(0)
    for start in range(0, photos, SAMPLE_PHOTOS):
        regions = generator.standard_normal((SAMPLE_PHOTOS, REGIONS, WIDTH), dtype=np.float32).astype(np.float16)
        store.add({str(start + number): each for number, each in enumerate(regions)})


def measure(folder: Path, photos: int) -> tuple[float, float]:
    table = FeatureStore(folder).table([str(number) for number in range(photos)])
    generator = np.random.default_rng(0)
    examples = [TokenizedCaption(row, generator.integers(2, WORDS, 11).tolist()) for row in range(photos)]
    objective = CrossEntropy(table, Mixture(examples, [], None, BATCH, [0]), 20, UpDown.end)
    for iteration in range(photos // BATCH + 1):  # the loader reads the whole store once
        objective.batch(iteration)
    network = UpDown(ModelSettings(hidden=320, attention=128), WIDTH, torch.randn(WORDS, 300))
    optimizer = new_optimizer(network, TrainSettings(optimizer="adamw", weight_decay=0, save_every=1))
    moments = []
    for batch in prefetched(objective, range(STEPS), torch.device("cpu")):
        update(network, optimizer, objective, batch, 1e-4, 12.5)
        moments.append(time.perf_counter())
    private = re.search(r"RssAnon:\s+(\d+)", Path("/proc/self/status").read_text())
    return statistics.median(np.diff(moments)), int(private[1]) / 1024


def main() -> None:
    results = []
    for photos in (SAMPLE_PHOTOS, 10 * SAMPLE_PHOTOS):
        with (
            tempfile.TemporaryDirectory() as folder,
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child,
        ):
            fill(Path(folder), photos)
            step, memory = child.submit(measure, Path(folder), photos).result()
        size = photos * REGIONS * WIDTH * 2 / 2**20
        print(f"{photos:6,} photos ({size:.0f} MiB): {1000 * step:.0f} ms a step, {memory:.0f} MiB private")
        results.append((step, memory))
    time_growth, memory_growth = np.divide(results[1], results[0]) - 1
    print(f"Tenfold: time {time_growth:+.0%}, private memory {memory_growth:+.0%} (target: within 20%)")


if __name__ == "__main__":
    main()
