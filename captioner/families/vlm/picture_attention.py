"""Attention for the picture encoder on a CPU in bf16, where torch's fused kernel takes nearly twice as long."""

from typing import Any

from torch import Tensor
from torch.nn import functional

from captioner.families.vlm.fast_linear import benefits_from_onednn

NAME = "psnoc-picture"


def attend(module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any) -> Any:
    """One head at a time, whose scores fit in the cache."""
    from transformers.integrations.sdpa_attention import sdpa_attention_forward

    causal = options.get("is_causal") or getattr(module, "is_causal", True)
    if causal or mask is not None or query.shape != key.shape:
        return sdpa_attention_forward(module, query, key, value, mask, **options)
    query = query * (options.get("scaling") or query.shape[3] ** -0.5)
    result = query.new_empty(query.transpose(1, 2).shape)
    for photo in range(query.shape[0]):
        for head in range(query.shape[1]):
            result[photo, :, head] = _one_head(query[photo, head], key[photo, head], value[photo, head])
    return result, None


def _one_head(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """In oneDNN's layout throughout, since its softmax takes half the time of torch's."""
    weights = functional.linear(query.to_mkldnn(), key.contiguous()).softmax(dim=1)
    return functional.linear(weights, value.T.contiguous()).to_dense()


def use_in(network: Any) -> None:
    from transformers import AttentionInterface, AttentionMaskInterface
    from transformers.masking_utils import sdpa_mask

    if benefits_from_onednn(network.device, network.dtype) and hasattr(network.config, "vision_config"):
        AttentionInterface.register(NAME, attend)
        AttentionMaskInterface.register(NAME, sdpa_mask)
        network.set_attn_implementation({"vision_config": NAME})
