"""One update of the weights, and the batches that feed it."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import nn

from captioner.families.protocol import Decoder
from captioner.features.encoder import RegionBatch
from captioner.settings import TrainSettings
from captioner.training.objectives import Batch, Curves, Objective
from synth.core import processes

MOMENTUM = 0.9  # as in the nocaps baseline
ADAM_BETAS = (0.9, 0.99)


class NonFiniteLoss(Exception):
    """Raised before the weights are touched."""


def new_optimizer(network: Decoder, settings: TrainSettings) -> torch.optim.Optimizer:
    if settings.optimizer == "sgd":
        return torch.optim.SGD(network.parameters(), momentum=MOMENTUM, weight_decay=settings.weight_decay, fused=True)
    return torch.optim.AdamW(network.parameters(), betas=ADAM_BETAS, weight_decay=settings.weight_decay, fused=True)


def prefetched(objective: Objective, iterations: range, device: torch.device) -> Iterator[Batch]:
    """Each batch is read, and pinned for a GPU, while the one before it is trained on."""

    def prepare(iteration: int) -> Batch:
        regions, targets = objective.batch(iteration)
        if device.type == "cuda":
            with torch.cuda.device(device):
                regions = RegionBatch(regions.regions.pin_memory(), regions.mask.pin_memory())
        return Batch(regions, targets)

    with ThreadPoolExecutor(1) as loader:
        coming = loader.submit(prepare, iterations.start)
        for iteration in iterations:
            regions, targets = coming.result()
            coming = loader.submit(prepare, iteration + 1)
            yield Batch(regions.to(device), targets)


def update(
    network: Decoder, optimizer: torch.optim.Optimizer, objective: Objective, batch: Batch, lr: float, max_norm: float
) -> Curves:
    network.train()
    optimizer.zero_grad()
    loss, curves = objective.loss(network, batch)
    terms = []
    for term in [loss] if isinstance(loss, torch.Tensor) else loss:
        term.backward()
        terms.append(term.detach())
    total = torch.stack(terms).sum()
    totals = torch.cat([total[None], total.new_tensor(list(curves.values()))])
    gradients = [parameter.grad for parameter in network.parameters() if parameter.grad is not None]
    processes.sum_in_place([totals, *gradients])
    norm = nn.utils.clip_grad_norm_(network.parameters(), max_norm)
    curves = dict(zip(["loss", *curves, "gradient_norm"], torch.cat([totals, norm[None]]).tolist(), strict=True))
    if not all(map(math.isfinite, curves.values())):
        raise NonFiniteLoss
    for group in optimizer.param_groups:
        group["lr"] = lr
    optimizer.step()
    return {**curves, "rate": lr}
