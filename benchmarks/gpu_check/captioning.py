"""Encoding, decoding and the search, against the CPU's."""

from collections.abc import Iterator

import numpy as np
import torch

from benchmarks.gpu_check.setup import CPU, Results, Setup
from benchmarks.gpu_check.table import Line
from captioner.decoding.captions import decode, label_constraints
from captioner.families.model import Model
from captioner.features.encoder import RegionBatch, Regions
from synth.core.hardware import Precision

PHOTOS = 2


def check(setup: Setup, family: str) -> Iterator[Line]:
    photos, name = setup.photos(PHOTOS), next(iter(setup.novel))
    regions: list[Regions] = []
    said: dict[tuple[torch.device, Precision], list[str]] = {}

    def compute(device: torch.device, precision: Precision) -> Results:
        model = setup.untrained(family, device, precision)
        own = model.running_encoder.extractor(device, setup.folder).regions(photos)
        regions[:] = regions or own  # all decode the CPU's, so that a fault shows in one line
        found = decode(model, regions, label_constraints(model, [[name], []]))
        said[device, precision] = [*map(model.tokenizer.text, found)]
        return {"Features": torch.from_numpy(np.stack(own)), "Logits": _logits(model, regions, setup.captions[0])}

    yield from setup.compared(compute)
    # Random weights have near ties, which bf16 breaks otherwise.
    if said.get((setup.device, "fp32"), said[CPU, "fp32"]) != said[CPU, "fp32"]:
        yield Line("Beam search", fault=f"the captions in fp32 are not the CPU's: {[*said.values()]}")
    elif not all(setup.novel[name][0] in captions[0].lower() for captions in said.values()):
        yield Line("Beam search", fault=f"a constrained caption lacks its word: {[*said.values()]}")
    else:
        yield Line("Beam search")


@torch.no_grad()
def _logits(model: Model, regions: list[Regions], caption: str) -> torch.Tensor:
    """At each step of the caption, for the tokens that are not banned."""
    stepper = model.network.prefill(RegionBatch.of(regions).to(model.device))
    rows = torch.arange(len(regions), device=model.device)
    state, steps = stepper.start(rows), []
    for token in [model.network.end, *model.tokenizer.encode(caption)]:
        logits, state = stepper.step(rows, torch.full_like(rows, token), state)
        steps.append(logits.float().nan_to_num(nan=torch.nan, neginf=0))
    return torch.cat(steps)
