"""Computes peft's LoRA layers in fewer passes over memory than peft does."""

from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor, nn

from captioner.families.vlm.fast_linear import (
    Forwards,
    benefits_from_onednn,
    fast_forwards,
    fast_linear,
    few_row_forwards,
)


class LoraLayers:
    """Takes over the layers' `forward`. Their weights stay where peft keeps them."""

    def __init__(self, language_model: nn.Module, head: nn.Linear) -> None:
        self._modules, self._head = [*language_model.modules(), head], head
        self._layers: list[Any] = [module for module in self._modules if hasattr(module, "lora_A")]
        self._merged: Forwards = {}
        self._merged_from: list[Tensor] = []
        for layer in self._layers:
            layer.forward = partial(self._forward, layer)

    @torch.no_grad()
    def for_decoding(self) -> Forwards:
        """Each layer with its LoRA merged in, as a copy: merging and unmerging in bf16 would add up rounding errors."""
        if not benefits_from_onednn(self._head.weight.device, self._head.weight.dtype):
            return self._merge() if self._layers else few_row_forwards(self._modules)
        now = [matrix for layer in self._layers for matrix in _parts(layer)[:2]]
        if not (self._merged and all(map(torch.equal, now, self._merged_from))):
            self._merged = {}  # so that two are never in memory
            self._merged, self._merged_from = self._merge(), [matrix.clone() for matrix in now]
        return {**self._unadapted, **self._merged}

    @cached_property
    def _unadapted(self) -> Forwards:
        """Single layers only: an activation cannot be fused into a layer that may be adapted."""
        adapted = {module for layer in self._layers for module in layer.modules()}
        return fast_forwards(module for module in self._modules if module not in adapted and not any(module.children()))

    def _merge(self) -> Forwards:
        merged = {}
        for layer in self._layers:
            base, (down, up, scale) = layer.base_layer.weight, _parts(layer)
            weight = torch.addmm(base.T, down.T.to(base), up.T.to(base), alpha=scale).T
            merged[layer] = fast_linear(weight, layer.base_layer.bias)
        return merged

    def _forward(self, layer: Any, inputs: Tensor) -> Tensor:
        self._merged = {}  # training needs the memory, and will change the weights
        down, up, scale = _parts(layer)
        rows = inputs.flatten(0, -2)
        outputs = torch.addmm(layer.base_layer(rows), rows @ (scale * down.T), up.T)
        return outputs.view(*inputs.shape[:-1], -1)


def _parts(layer: Any) -> tuple[Tensor, Tensor, float]:
    return layer.lora_A["default"].weight, layer.lora_B["default"].weight, layer.scaling["default"]
