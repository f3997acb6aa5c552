"""A linear layer for a recurrent loop, whose weight gradient is one large product instead of a small one at each step.

Each step's backward pass only writes its input and output gradient on a tape. All steps depend on one anchor node,
so autograd runs its backward last, and that turns the whole tape into the weight gradient.
"""

from typing import Any

import torch
from torch import Tensor

Tape = list[tuple[Tensor, Tensor]]


class TapedLinear:
    def __init__(self, weight: Tensor, dtype: torch.dtype) -> None:
        self.weight = weight.detach().to(dtype)
        self.tape: Tape = []
        self.anchor = _Anchor.apply(weight, self.tape)

    def __call__(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = _Step.apply(inputs.to(self.weight.dtype), self.anchor, self.weight, self.tape)
        return outputs


class _Anchor(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weight: Tensor, tape: Tape) -> Tensor:
        ctx.tape = tape
        return weight.new_zeros(())

    @staticmethod
    def backward(ctx: Any, _: Tensor) -> tuple[Tensor, None]:
        inputs, gradients = (torch.cat(column) for column in zip(*ctx.tape, strict=True))
        ctx.tape.clear()
        return gradients.T @ inputs, None


class _Step(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, anchor: Tensor, weight: Tensor, tape: Tape) -> Tensor:
        ctx.save_for_backward(inputs, weight)
        ctx.tape = tape
        return inputs @ weight.T

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, None, None, None]:
        inputs, weight = ctx.saved_tensors
        ctx.tape.append((inputs, gradient))
        return gradient @ weight if ctx.needs_input_grad[0] else None, None, None, None
