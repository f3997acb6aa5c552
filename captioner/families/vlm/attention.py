"""Attention in which all the captions of a photo share its keys and values.

The language model sees one flat run of tokens, with no padding. Only attention arranges them in a grid,
with one line for each photo, and a mask says which tokens of its line each token may attend to.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

NAME = "psnoc"
SPARE_STEPS = 12  # the cache grows by this many decoding steps at a time


class KVCache:
    """Each layer's keys and values, one line for each photo. A line holds the tokens of all its beams, each once."""

    def __init__(self) -> None:
        self.used = 0
        self._layers: dict[int, Tensor] = {}  # (2, lines, heads, room, width)

    def extended(self, layer: int, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        lines, heads, count, width = keys.shape
        stored, filled = self._layers.get(layer), self.used + count
        if stored is None or filled > stored.shape[3]:
            room = filled + (0 if stored is None else SPARE_STEPS * count)
            self._layers[layer] = keys.new_empty(2, lines, heads, room, width)
            if stored is not None:
                self._layers[layer][:, :, :, : self.used] = stored[:, :, :, : self.used]
        stored = self._layers[layer]
        stored[0, :, :, self.used : filled], stored[1, :, :, self.used : filled] = keys, values
        return stored[0, :, :, :filled], stored[1, :, :, :filled]

    @classmethod
    def joined(cls, parts: Sequence["KVCache"], spare: int) -> "KVCache":
        """Move the parts' lines into one cache, with room for `spare` more tokens in each line."""
        whole = cls()
        whole.used = max(part.used for part in parts)
        for layer in list(parts[0]._layers):
            each = [part._layers.pop(layer) for part in parts]
            _, _, heads, _, width = each[0].shape
            lines = [stored.shape[1] for stored in each]
            whole._layers[layer] = each[0].new_empty(2, sum(lines), heads, whole.used + spare, width)
            for room, stored, part in zip(whole._layers[layer].split(lines, dim=1), each, parts, strict=True):
                room[:, :, :, : part.used], room[:, :, :, part.used : whole.used] = stored, 0
        return whole

    def keep(self, lines: Tensor) -> None:
        for layer, stored in self._layers.items():
            self._layers[layer] = stored[:, lines]


@dataclass
class Layout:
    grid_index: Tensor  # (tokens,): each token's index in the flattened (lines, columns) grid
    visible: Tensor  # (lines, columns, keys); every cell attends to at least one key
    kv_cache: KVCache | None = None
    shared: int = 0  # the length of the prefix that all lines share; only the first line computes it
    _bias: Tensor | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        # An empty cell is filled with the first token, and masked out.
        empty = self.grid_index.new_zeros(self.visible.shape[0] * self.visible.shape[1])
        self._sources = empty.index_copy_(0, self.grid_index, torch.arange(len(self.grid_index), device=empty.device))
        by_line = self._sources.view(self.visible.shape[:2])
        by_line[1:, : self.shared] = by_line[0, : self.shared]

    def on_grid(self, flat: Tensor, shared_heads: int) -> Tensor:
        """From (1, heads, tokens, width) to (lines, shared heads, columns × heads that share one, width)."""
        (lines, columns, _), width = self.visible.shape, flat.shape[3]
        grid = flat[0].transpose(0, 1).index_select(0, self._sources).view(lines, columns, shared_heads, -1, width)
        return grid.transpose(1, 2).flatten(2, 3)

    def off_grid(self, grid: Tensor) -> Tensor:
        by_place: Tensor = grid.unflatten(2, (self.visible.shape[1], -1)).transpose(1, 2).flatten(2, 3).flatten(0, 1)
        return by_place.index_select(0, self.grid_index)[None]

    def bias(self, queries: Tensor) -> Tensor:
        if self._bias is None:
            visible = self.visible.repeat_interleave(queries.shape[2] // self.visible.shape[1], dim=1)[:, None]
            self._bias = queries.new_zeros(visible.shape).masked_fill_(~visible, -torch.inf)
        return self._bias


def attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: object, *, layout: Layout, **options: Any
) -> tuple[Tensor, None]:
    """An attention function as transformers calls one."""
    queries, keys, values = (layout.on_grid(each.to(value.dtype), key.shape[1]) for each in (query, key, value))
    if layout.kv_cache:
        keys, values = layout.kv_cache.extended(module.layer_idx, keys, values)
    bias, scale = layout.bias(queries), options.get("scaling") or query.shape[3] ** -0.5
    if queries.device.type == "cpu" and (
        queries.requires_grad or queries.dtype == torch.bfloat16
    ):  # the fused kernel is slower
        grid = (queries * scale @ keys.mT + bias).softmax(dim=3) @ values
    else:
        grid = functional.scaled_dot_product_attention(queries, keys, values, bias, scale=scale)
    return layout.off_grid(grid), None


def use_in(language_model: Any) -> None:
    from transformers import AttentionInterface

    AttentionInterface.register(NAME, attend)
    language_model.set_attn_implementation(NAME)
