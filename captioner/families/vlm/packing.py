"""Lays out each photo's prompt once, with all of its captions behind it."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor

from captioner.families.vlm.base import ChatTemplate

PICTURE = -1  # in place of a token, where a stored region goes


class Packed(NamedTuple):
    """The first three are over the flat run of tokens."""

    tokens: Tensor
    positions: Tensor  # each caption counts on from the end of its prompt
    grid_index: Tensor  # in the grid of (photos × columns)
    visible: Tensor  # (photos, columns, columns): a token sees the prompt, and its own caption so far
    prompt_ends: Tensor  # for each photo, the token whose output predicts a caption's first
    predictors: Tensor  # for each caption in turn: its prompt's end, then each of its own tokens
    shared: int  # the length of the prefix that is in the run once, for all photos


def pack(
    template: ChatTemplate, sizes: Sequence[int], captions: Sequence[tuple[int, Sequence[int]]], device: torch.device
) -> Packed:
    """`sizes` counts each photo's regions, and a caption is its photo's index with its tokens."""
    lines = [[*template.before, *[PICTURE] * size, *template.after] for size in sizes]
    prompts = [len(line) for line in lines]
    positions = [list(range(length)) for length in prompts]
    owners = [[0] * length for length in prompts]
    columns = []
    for number, (photo, tokens) in enumerate(captions, 1):
        columns.append([prompts[photo] - 1, *range(len(lines[photo]), len(lines[photo]) + len(tokens))])
        lines[photo] += tokens
        positions[photo] += range(prompts[photo], prompts[photo] + len(tokens))
        owners[photo] += [number] * len(tokens)

    width = max(map(len, lines))
    shared = (
        0 if captions else len(template.before)
    )  # in training, a GPU would sum a shared prefix's gradients in random order
    cells = [(photo, column) for photo, line in enumerate(lines) for column in range(shared if photo else 0, len(line))]
    starts = [0, *accumulate(len(line) - shared for line in lines)]
    owner = torch.tensor([line + [-1] * (width - len(line)) for line in owners], device=device)
    flat = (
        [lines[photo][column] for photo, column in cells],
        [positions[photo][column] for photo, column in cells],
        [photo * width + column for photo, column in cells],
        [start + length - 1 for start, length in zip(starts, prompts, strict=False)],
        [starts[photo] + column for (photo, _), own in zip(captions, columns, strict=True) for column in own],
    )
    run, position, grid_index, ends, predictors = (torch.tensor(each, dtype=torch.long, device=device) for each in flat)
    visible = ((owner[:, None, :] == 0) | (owner[:, None, :] == owner[:, :, None])).tril_()
    return Packed(run, position, grid_index, visible, ends, predictors, shared)
