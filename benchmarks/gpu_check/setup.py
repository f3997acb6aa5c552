"""What the checks share: the device, a workspace of drawn photos, and the comparison with the CPU."""

import gc
import statistics
import tempfile
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil
import torch

import synth
from benchmarks.gpu_check import random_models
from benchmarks.gpu_check.table import Line
from benchmarks.timing import seconds
from captioner.families.model import Model
from captioner.families.presets import apply_users_settings, settings_of
from captioner.families.registry import family_named
from captioner.features.encoder import Image
from synth.core.devices import choose_device
from synth.core.hardware import Precision, compute_dtype, has_fast_bf16
from synth.core.layering import merged
from synth.data.photos import read_photo
from synth.demo.scenes import draw_dataset
from synth.words.tokens import caption_words

CPU = torch.device("cpu")
# Of the norm of the CPU's result. In fp32, cuDNN's convolutions round to TF32, and features are stored as fp16.
# At the true sizes, rounding to bf16 alone moves a result by about 0.015.
TOLERANCE = {"fp32": 0.01, "bf16": 0.1}
REPEATS = 3
Results = Mapping[str, torch.Tensor]


class Setup:
    def __init__(self, folder: str, device: str | None, size: str | None) -> None:
        self.folder, self.device = Path(tempfile.mkdtemp(dir=folder)).resolve(), choose_device(device)
        self.tiny = size == "tiny" if size else self.device == CPU
        self._settings: dict[str, dict[str, Any]] = {}

    def watched(self, lines: Iterator[Line]) -> Iterator[Line]:
        """Runs a check quietly, and gives its timed lines the most memory that the card has held since the last."""
        gc.collect()
        torch.cuda.empty_cache()
        with synth.listening(lambda _: None):
            for line in lines:
                if self.device.type == "cuda" and line.ours:
                    line.peak = torch.cuda.max_memory_allocated(self.device)
                yield line

    @cached_property
    def data(self) -> synth.Workspace:
        """Under protocol `renamed`, so that step II has new words to add."""
        drawn = draw_dataset(self.folder / "drawn", 40 if self.tiny else 400)
        workspace = synth.init_workspace(self.folder, drawn.coco, drawn.splits, drawn.novel, "renamed", "demo")
        synth.generate(workspace, k=4, recipe="paper", workers=1)
        return workspace

    @cached_property
    def captions(self) -> list[str]:
        return [text for texts in self.data.catalog.captions("paired").values() for text in texts]

    @cached_property
    def novel(self) -> dict[str, tuple[str, ...]]:
        return {name: self.data.catalog.renaming.forms(name) for name in self.data.catalog.novel()}

    def photos(self, count: int) -> list[Image]:
        return [read_photo(photo.path) for photo in self.data.catalog.photos("paired")[:count]]

    def workspace(self, family: str, **tables: Any) -> synth.Workspace:
        """With settings that name this family's random models."""
        if family not in self._settings:
            self._settings[family] = self._vlm() if family == "vlm" else self._updown()
        return self.data.overridden(merged(self._settings[family], {"train": {"family": family}}, tables))

    def untrained(self, family: str, device: torch.device, precision: Precision = "auto") -> Model:
        """The same weights on every device."""
        workspace = self.workspace(family, train={"precision": precision})
        settings, width = settings_of(workspace), 32 if self.tiny else 384
        model = family_named(family).begin(settings, self.folder, self.captions, self.novel, width, device)
        model.novel, model.decoding, model.precision = self.novel, settings.decoding, precision
        apply_users_settings(model, settings, workspace.user_settings)
        return model

    def compared(self, compute: Callable[[torch.device, Precision], Results]) -> Iterator[Line]:
        """A line for each result. A CPU can differ from itself only in bf16."""
        precisions: list[Precision] = ["bf16"] if self.device == CPU else ["fp32"]
        precisions += ["bf16"] if self.device != CPU and has_fast_bf16(self.device) else []
        expected = compute(CPU, "fp32")
        found = {precision: compute(self.device, precision) for precision in precisions}
        for name in expected:
            yield line_of(name, expected[name], {precision: results[name] for precision, results in found.items()})

    def timed(self, *ways: Callable[[], object]) -> list[float]:
        """Each way's median time, after a warm-up."""
        if self.device.type == "cuda":
            torch.cuda.reset_peak_memory_stats(self.device)
        rounds = [[seconds(work, self.device) for work in ways] for _ in range(1 + (1 if self.tiny else REPEATS))]
        return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]

    def _vlm(self) -> dict[str, Any]:
        random_models.smolvlm(folder := self.folder / "smolvlm", self.captions, self.tiny)
        # Random weights never end a caption, so the limit stands for a usual length.
        return {"preset": "small", "vlm": {"model": str(folder), "max_tokens": 16}}

    def _updown(self) -> dict[str, Any]:
        random_models.dinov2(folder := self.folder / "dinov2", self.tiny)
        texts = [*self.captions, *(form for forms in self.novel.values() for form in forms)]
        random_models.glove(self.folder / "glove.txt", (word for text in texts for word in caption_words(text)))
        return {
            "preset": "paper",
            "features": {"model": str(folder), "size": 84 if self.tiny else 336, "grid": 6},
            "vectors": {"file": "glove.txt", "min_count": 1},
            "model": {"hidden": 32, "attention": 16} if self.tiny else {},
        }


def line_of(name: str, expected: torch.Tensor, by_precision: Mapping[str, torch.Tensor]) -> Line:
    expected = expected.detach().cpu().double()
    differences = {
        precision: float((found.detach().cpu().double() - expected).norm() / expected.norm())
        for precision, found in by_precision.items()
    }
    too_far = [precision for precision, difference in differences.items() if not difference <= TOLERANCE[precision]]
    fault = " and ".join(f"over {TOLERANCE[precision]} in {precision}" for precision in too_far)
    return Line(name, fault=fault or None, differences=differences)


def machine(setup: Setup) -> Iterator[Line]:
    if (device := setup.device).type == "cuda":
        card = torch.cuda.get_device_properties(device)
        yield Line("Device", f"{card.name}, {card.total_memory / 2**30:.0f} GiB, CUDA {torch.version.cuda}")
    else:
        yield Line("Device", f"{device.type}, {psutil.virtual_memory().total / 2**30:.0f} GiB")
    libraries = ", ".join(f"{name} {version(name)}" for name in ("torch", "transformers", "peft"))
    yield Line("Software", f"{libraries}; {torch.get_num_threads()} threads; times in {compute_dtype(device)}")
    yield Line("Sizes", "tiny, so no time or projection says anything" if setup.tiny else "true")
