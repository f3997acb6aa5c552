"""Decodes one token at a time. A photo's prompt runs once, and its beams and samples share one KV cache."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from captioner.families.vlm.attention import KVCache, Layout
from captioner.families.vlm.base import ChatTemplate
from captioner.families.vlm.fast_linear import replacing_forwards
from captioner.families.vlm.language_model import LanguageModel
from captioner.families.vlm.packing import pack
from captioner.features.encoder import RegionBatch

PROMPTS_AT_ONCE_ON_CPU = 8  # more would not fit in the CPU's cache
MIN_LINES_IN_USE = 0.75  # below this share, the KV cache drops the lines of finished photos


class CacheState(NamedTuple):
    visible: Tensor  # (rows, keys): which keys in its photo's line are the row's own past
    steps: int  # the number of steps taken


class CachedStepDecoder:
    """A state is valid only until the next step, and a photo with no row left cannot come back."""

    def __init__(
        self,
        lm: LanguageModel,
        template: ChatTemplate,
        batch: RegionBatch,
        process_logits: Callable[[Tensor, bool], Tensor],
        expected_steps: int,
    ) -> None:
        """`process_logits` adjusts each step's logits, and is told whether the step is the first."""
        self._lm, self._process_logits, self._forwards = lm, process_logits, lm.lora.for_decoding()
        size = PROMPTS_AT_ONCE_ON_CPU if lm.device.type == "cpu" else len(batch.mask)
        caches, firsts = [], []
        for part in map(RegionBatch, batch.regions.split(size), batch.mask.split(size)):
            prompts, kv_cache = pack(template, part.mask.sum(dim=1).tolist(), [], lm.device), KVCache()
            with replacing_forwards(self._forwards):
                firsts.append(lm.forward_packed(part, prompts, kv_cache)[prompts.prompt_ends])
            kv_cache.used = prompts.visible.shape[1]
            caches.append(kv_cache)
        self._first, self._kv_cache = torch.cat(firsts), KVCache.joined(caches, expected_steps)
        self._lengths = batch.mask.sum(dim=1) + len(template.before) + len(template.after)
        self._cached_photos = torch.arange(len(self._first), device=lm.device)  # each line's photo

    def start(self, photos: Tensor) -> CacheState:
        return CacheState(torch.arange(self._kv_cache.used, device=photos.device) < self._lengths[photos, None], 0)

    def select(self, state: CacheState, rows: Tensor) -> CacheState:
        return CacheState(state.visible[rows], state.steps)

    def step(
        self, photos: Tensor, tokens: Tensor, state: CacheState, parents: Tensor | None = None
    ) -> tuple[Tensor, CacheState]:
        visible = state.visible if parents is None else state.visible[parents]
        if not state.steps:
            return self._process_logits(self._lm.logits(self._first), True)[photos], CacheState(visible, 1)

        lines, columns = self._grid_index(photos)
        width = int(columns.max()) + 1
        visible = torch.cat([visible, torch.arange(width, device=photos.device) == columns[:, None]], dim=1)
        grid = visible.new_ones(len(self._cached_photos), width, visible.shape[1])
        grid[lines, columns] = visible
        layout = Layout(lines * width + columns, grid, self._kv_cache)
        positions = self._lengths[photos] + state.steps - 1
        with replacing_forwards(self._forwards):
            logits = self._lm.logits(self._lm.outputs(self._lm.embed(tokens), positions, layout))
        self._kv_cache.used += width
        return self._process_logits(logits, False), CacheState(visible, state.steps + 1)

    def _grid_index(self, photos: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's line in the KV cache, and its rank among the rows of that line."""
        in_use = photos.unique()
        if len(in_use) < MIN_LINES_IN_USE * len(self._cached_photos):
            self._kv_cache.keep(torch.searchsorted(self._cached_photos, in_use))
            self._cached_photos = in_use
        ordered, order = photos.sort(stable=True)
        ranks = torch.arange(len(photos), device=photos.device) - torch.searchsorted(ordered, ordered)
        return torch.searchsorted(self._cached_photos, photos), torch.empty_like(ranks).index_copy_(0, order, ranks)
