"""Decodes one token at a time. A photo's prompt is read once, and its rows share every key that they have in common."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from captioner.families.vlm.attention import Layout, Memory
from captioner.families.vlm.base import Frame
from captioner.families.vlm.language import Language
from captioner.families.vlm.packing import pack
from captioner.families.vlm.products import using
from captioner.features.encoder import RegionBatch

PROMPTS_AT_ONCE_ON_CPU = 8  # more would fall out of its cache
LEAST_IN_USE = 0.75  # of the memory's lines; below this, those of finished photos are dropped


class Rows(NamedTuple):
    visible: Tensor  # (rows, keys): which keys in its photo's line are the row's own past
    said: int  # the number of steps taken


class SharedReading:
    """Its steps come in order: a state is good until the next step, and a photo with no row left is forgotten."""

    def __init__(
        self,
        language: Language,
        frame: Frame,
        batch: RegionBatch,
        finish: Callable[[Tensor, bool], Tensor],
        expected_steps: int,
    ) -> None:
        """`finish` adjusts each step's logits, and is told whether the step is the first."""
        self._language, self._finish, self._products = language, finish, language.lora.for_decoding()
        size = PROMPTS_AT_ONCE_ON_CPU if language.device.type == "cpu" else len(batch.mask)
        memories, firsts = [], []
        for part in map(RegionBatch, batch.regions.split(size), batch.mask.split(size)):
            prompts, memory = pack(frame, part.mask.sum(dim=1).tolist(), [], language.device), Memory()
            with using(self._products):
                firsts.append(language.read_packed(part, prompts, memory)[prompts.prompt_ends])
            memory.used = prompts.visible.shape[1]
            memories.append(memory)
        self._first, self._memory = torch.cat(firsts), Memory.joined(memories, expected_steps)
        self._lengths = batch.mask.sum(dim=1) + len(frame.before) + len(frame.after)
        self._in_memory = torch.arange(len(self._first), device=language.device)  # each line's photo

    def start(self, photos: Tensor) -> Rows:
        return Rows(torch.arange(self._memory.used, device=photos.device) < self._lengths[photos, None], 0)

    def select(self, state: Rows, rows: Tensor) -> Rows:
        return Rows(state.visible[rows], state.said)

    def step(self, photos: Tensor, tokens: Tensor, state: Rows, parents: Tensor | None = None) -> tuple[Tensor, Rows]:
        visible = state.visible if parents is None else state.visible[parents]
        if not state.said:
            return self._finish(self._language.logits(self._first), True)[photos], Rows(visible, 1)

        lines, columns = self._places(photos)
        width = int(columns.max()) + 1
        visible = torch.cat([visible, torch.arange(width, device=photos.device) == columns[:, None]], dim=1)
        grid = visible.new_ones(len(self._in_memory), width, visible.shape[1])
        grid[lines, columns] = visible
        layout = Layout(lines * width + columns, grid, self._memory)
        positions = self._lengths[photos] + state.said - 1
        with using(self._products):
            logits = self._language.logits(self._language.outputs(self._language.embedded(tokens), positions, layout))
        self._memory.used += width
        return self._finish(logits, False), Rows(visible, state.said + 1)

    def _places(self, photos: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's line in the memory, and its rank among the rows of that line."""
        in_use = photos.unique()
        if len(in_use) < LEAST_IN_USE * len(self._in_memory):
            self._memory.keep(torch.searchsorted(self._in_memory, in_use))
            self._in_memory = in_use
        ordered, order = photos.sort(stable=True)
        ranks = torch.arange(len(photos), device=photos.device) - torch.searchsorted(ordered, ordered)
        return torch.searchsorted(self._in_memory, photos), torch.empty_like(ranks).index_copy_(0, order, ranks)
