"""The three steps as `captioner train` runs them, at the paper's batches, and their gradients against the CPU's."""

import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch

import captioner
from benchmarks.gpu_check import projection
from benchmarks.gpu_check.setup import Results, Setup
from benchmarks.gpu_check.table import Line
from captioner.decoding.captions import describe
from captioner.families.model import Model
from captioner.families.presets import settings_of
from captioner.families.registry import load_model
from captioner.training.corpus import Corpus
from captioner.training.pseudo_labels import pseudo_label
from captioner.training.rounds import objective_for
from captioner.training.update import new_optimizer, update
from synth.core import events
from synth.core.hardware import Precision

STEPS = {"step1": "Step I", "step2": "Step II", "step3-sol2": "Step III"}
UPDATES = 3
PHOTOS_TO_COMPARE, PHOTOS_TO_CAPTION = 2, 256


def check(setup: Setup, family: str) -> Iterator[Line]:
    # The paper's batch of 100 counts captions in cross-entropy, and vlm takes five of them with each photo.
    sizes = (4, 4) if setup.tiny else (20 if family == "vlm" else 100, 100)
    workspace = setup.workspace(family, **_brief(*sizes))
    ticks = defaultdict[str, list[float]](list)
    if setup.device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(setup.device)
    # An update ends by reading its loss, so the card has caught up at each tick.
    with events.listening(lambda event: event.kind == "advance" and ticks[event.text].append(time.perf_counter())):
        folder = captioner.train(workspace, run=family, device=str(setup.device))
    times = [statistics.median(later - earlier for earlier, later in pairwise(ticks[step])) for step in STEPS]
    for title, size, seconds in zip(STEPS.values(), (sizes[0], *sizes), times, strict=True):
        yield Line(f"{title}, an update with a batch of {size}", ours=seconds)

    model = load_model(folder, setup.device, root=setup.folder)
    if family == "vlm":
        yield from _projected(setup, model, 20 * times[0] / sizes[0], 100 * times[2] / sizes[1])
    yield from _gradients(setup, model, folder)


def _brief(cross_entropy: int, scst: int) -> dict[str, Any]:
    schedule = {"iterations": UPDATES, "validations": 1, "batch": cross_entropy}
    return {
        "photos": {"paired": 100, "partial": 4, "val": 4},
        "train": {"start_competes": False},
        "step1": schedule,
        "step2": {**schedule, "most_passes": 100},
        "step3": {**schedule, "batch": scst, "rounds": 1, "samples": 5},
    }


def _projected(setup: Setup, model: Model, cross_entropy: float, scst: float) -> Iterator[Line]:
    photos = setup.data.catalog.photos("paired")
    started = time.perf_counter()
    regions = [*model.regions_of(photos, setup.folder / "no features yet").values()]
    encode = time.perf_counter() - started
    yield Line(f"Reading and encoding {len(photos)} JPEGs", ours=encode)
    regions = regions[:PHOTOS_TO_CAPTION]
    [decode] = setup.timed(lambda: describe(model, regions))
    yield Line(f"Captioning {len(regions)} encoded photos", ours=decode)
    yield projection.line(cross_entropy, scst, decode / len(regions), encode / len(photos))


def _gradients(setup: Setup, trained: Model, folder: Path) -> Iterator[Line]:
    """Of each step's own loss, on one batch of the stored features, from the trained weights."""
    workspace = setup.workspace(trained.family, **_brief(PHOTOS_TO_COMPARE, PHOTOS_TO_COMPARE))
    settings, data = settings_of(workspace), (workspace.catalog, workspace.pairs)
    corpora = {step: Corpus(*data, step, None, settings, trained.running_encoder, setup.device) for step in STEPS}
    captions = [text for photo in corpora["step1"].paired for text in photo.captions]  # none has an unknown word
    labels = pseudo_label(trained, corpora["step3-sol2"], settings)

    def compute(device: torch.device, precision: Precision) -> Results:
        model, gradients = load_model(folder, device, precision, setup.folder), {}
        network = model.network
        for step, title in STEPS.items():
            objective = objective_for(step, model, corpora[step], settings, labels)
            batch = objective.batch(0)
            batch = batch._replace(regions=batch.regions.to(device))
            with _same_samples(model, captions):
                update(network, new_optimizer(network, settings.train), objective, batch, 0, torch.inf)
            parts = [each.grad.flatten().cpu() for each in network.parameters() if each.grad is not None]
            gradients[f"{title}, the gradient"] = torch.cat(parts)
        return gradients

    yield from setup.compared(compute)


@contextmanager
def _same_samples(model: Model, captions: list[str]) -> Iterator[None]:
    """Devices have their own random numbers, and rounding moves a draw. So the words are drawn from the captions."""
    tokens = [token for text in captions for token in (*model.tokenizer.encode(text), model.network.end)]
    words, rand, generator = torch.tensor(tokens, device=model.device), torch.rand, torch.Generator().manual_seed(0)
    with (
        patch("torch.rand", lambda *size, device: rand(*size, generator=generator).to(device)),
        patch("captioner.decoding.sampling.draw_words", lambda _, draws: words[(draws * (len(words) - 1)).long()]),
    ):
        yield
