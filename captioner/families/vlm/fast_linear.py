"""Linear layers for passes that need no gradient. A CPU in bf16 is quickest with a matrix in oneDNN's own layout."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from synth.core.hardware import has_fast_bf16

Forward = Callable[[Tensor], Tensor]
Forwards = Mapping[nn.Module, Forward]  # a replacement for each layer's `forward`

TYPICAL_ROWS = 256  # oneDNN chooses the layout by this, and takes any number
FEW_ROWS = 100


def benefits_from_onednn(device: torch.device, dtype: torch.dtype) -> bool:
    """The layout is a second copy of each matrix, for which there is no room in fp32."""
    on_cpu = device.type == "cpu" and torch.backends.mkldnn.is_available()
    return on_cpu and dtype == torch.bfloat16 and has_fast_bf16(device)


def fast_linear(weight: Tensor, bias: Tensor | None, then_gelu: bool = False) -> Forward:
    if not benefits_from_onednn(weight.device, weight.dtype):
        return partial(functional.linear, weight=weight, bias=bias)
    laid_out = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), TYPICAL_ROWS)
    activation: tuple[str, list[float], str] = ("gelu", [], "tanh") if then_gelu else ("none", [], "")
    return lambda inputs: torch.ops.mkldnn._linear_pointwise(inputs.to(laid_out.dtype), laid_out, bias, *activation)


def few_row_forwards(modules: Iterable[nn.Module]) -> Forwards:
    """In fp32, oneDNN takes half of torch's time for the few rows of a decoding step, and longer for many."""

    def forward(layer: nn.Linear, inputs: Tensor) -> Tensor:
        if inputs.shape[:-1].numel() > FEW_ROWS:
            return functional.linear(inputs, layer.weight, layer.bias)
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, layer.weight, layer.bias, "none", [], "")
        return outputs

    layers = [layer for layer in modules if type(layer) is nn.Linear and torch.backends.mkldnn.is_available()]
    return {
        layer: partial(forward, layer)
        for layer in layers
        if layer.weight.is_cpu and layer.weight.dtype == torch.float32 and layer.weight.is_contiguous()
    }


def fast_forwards(modules: Iterable[nn.Module]) -> Forwards:
    """For the linear layers among them. A GELU is fused into the layer before it, since alone it costs as much."""
    modules = list(modules)
    blocks = [dict(block.named_children()) for block in modules]
    activations = {parts["fc1"]: parts["activation_fn"] for parts in blocks if _is_gelu_block(parts)}
    layers = [layer for layer in modules if type(layer) is nn.Linear]
    forwards: dict[nn.Module, Forward]
    forwards = {layer: fast_linear(layer.weight, layer.bias, layer in activations) for layer in layers}
    forwards |= {layer: _by_patch(layer.forward) for layer in modules if type(layer) is nn.Conv2d}
    return forwards | dict.fromkeys(activations.values(), nn.Identity())


@contextmanager
def replacing_forwards(forwards: Forwards) -> Iterator[None]:
    usual = {layer: layer.forward for layer in forwards}
    for layer, stand_in in forwards.items():
        vars(layer)["forward"] = stand_in
    try:
        yield
    finally:
        for layer, forward in usual.items():
            vars(layer)["forward"] = forward


def _by_patch(convolution: Forward) -> Forward:
    """Makes the patch embeddings channels-last, or every later layer of the encoder would transpose them."""
    return lambda pixels: convolution(pixels).contiguous(memory_format=torch.channels_last)


def _is_gelu_block(parts: Mapping[str, nn.Module]) -> bool:
    """Two linear layers around a GELU, under the names that transformers gives them in most picture encoders."""
    if parts.keys() != {"fc1", "activation_fn", "fc2"} or parts["fc1"].out_features != parts["fc2"].in_features:
        return False
    values = torch.linspace(-4, 4, 33)
    return torch.allclose(parts["activation_fn"](values), functional.gelu(values, approximate="tanh"), atol=1e-5)
