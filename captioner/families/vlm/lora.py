"""Computes peft's LoRA layers in fewer passes over memory than peft does."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


class LoraLayers:
    """Takes over the layers' `forward`. Their weights stay where peft keeps them."""

    def __init__(self, language_model: nn.Module) -> None:
        self._layers: list[Any] = [module for module in language_model.modules() if hasattr(module, "lora_A")]
        self._merged: Mapping[nn.Module, Tensor] = {}
        for layer in self._layers:
            layer.forward = partial(self._forward, layer)

    @torch.no_grad()
    def merged_weights(self) -> dict[nn.Module, Tensor]:
        """Each layer as one matrix. They are copies, since merging and unmerging in bf16 would wear the base away."""
        merged = {}
        for layer in self._layers:
            base, (down, up, scale) = layer.base_layer.weight, _parts(layer)
            merged[layer] = torch.addmm(base.T, down.T.to(base), up.T.to(base), alpha=scale).T
        return merged

    @contextmanager
    def using(self, merged: Mapping[nn.Module, Tensor]) -> Iterator[None]:
        self._merged = merged
        try:
            yield
        finally:
            self._merged = {}

    def _forward(self, layer: Any, inputs: Tensor) -> Tensor:
        if layer in self._merged:
            return functional.linear(inputs, self._merged[layer], layer.base_layer.bias)
        down, up, scale = _parts(layer)
        rows = inputs.flatten(0, -2)
        outputs = torch.addmm(layer.base_layer(rows), rows @ (scale * down.T), up.T)
        return outputs.view(*inputs.shape[:-1], -1)


def _parts(layer: Any) -> tuple[Tensor, Tensor, float]:
    return layer.lora_A["default"].weight, layer.lora_B["default"].weight, layer.scaling["default"]
