"""The base's language model, run on a flat run of tokens, with trainable embeddings for added words."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from captioner.families.vlm import attention
from captioner.families.vlm.attention import KVCache, Layout
from captioner.families.vlm.lora import LoraLayers
from captioner.families.vlm.packing import PICTURE, Packed
from captioner.families.vlm.steering import Steering
from captioner.features.encoder import RegionBatch
from synth.core.hardware import autocast


class LanguageModel:
    def __init__(self, network: Any, base_size: int) -> None:
        self.layers, self.base_size = network.get_decoder(), base_size
        self.embeddings, self.head = network.get_input_embeddings(), network.get_output_embeddings()
        self.device, self.dtype = self.head.weight.device, self.head.weight.dtype
        self.tied = self.head.weight is self.embeddings.weight
        self.set_new_embeddings(*[torch.empty(0, self.head.weight.shape[1])] * 2)
        self.lora = LoraLayers(self.layers, self.head)  # none, until an adapter is put on
        self.steering: Steering | None = None
        attention.use_in(self.layers)

    def lay_out_for_gradients(self) -> None:
        """On a CPU, torch's own matrix products are quicker with column-major weights."""
        if self.device.type == "cpu":
            for layer in (*self.layers.modules(), *([] if self.tied else [self.head])):
                if isinstance(layer, nn.Linear):
                    layer.weight.data = layer.weight.data.T.contiguous().T

    def set_new_embeddings(self, input_rows: Tensor, output_rows: Tensor) -> None:
        """They are separate parameters, since a gradient for the whole embedding table would double the cost."""
        outputs = self.new_output_embeddings = nn.Parameter(output_rows.to(self.device, torch.float32, copy=True))
        self.new_input_embeddings = outputs if self.tied else nn.Parameter(input_rows.to(outputs, copy=True))

    def forward_packed(self, batch: RegionBatch, packed: Packed, kv_cache: KVCache | None = None) -> Tensor:
        in_picture = (packed.tokens == PICTURE)[:, None]
        inputs = self.embed(packed.tokens.clamp(min=0))
        regions = batch.regions[batch.mask]
        inputs = inputs.masked_scatter(
            in_picture, (self.steering(regions) if self.steering else regions).to(self.dtype)
        )
        return self.outputs(
            inputs, packed.positions, Layout(packed.grid_index, packed.visible, kv_cache, packed.shared)
        )

    def embed(self, tokens: Tensor) -> Tensor:
        known: Tensor = self.embeddings(tokens.clamp(max=self.base_size - 1))
        if not len(self.new_input_embeddings):
            return known
        new = functional.embedding((tokens - self.base_size).clamp(min=0), self.new_input_embeddings)
        scaled = new * getattr(self.embeddings, "embed_scale", 1)
        return known.where((tokens < self.base_size)[:, None], scaled.to(self.dtype))

    def outputs(self, inputs: Tensor, positions: Tensor, layout: Layout) -> Tensor:
        with autocast(self.device, self.dtype):
            result = self.layers(
                inputs_embeds=inputs[None], position_ids=positions[None], use_cache=False, layout=layout
            )
        outputs: Tensor = result.last_hidden_state[0]
        return outputs

    def logits(self, outputs: Tensor) -> Tensor:
        outputs = outputs.to(self.dtype)
        known: Tensor = self.head(outputs)[:, : self.base_size]
        if not len(self.new_output_embeddings):
            return known
        return torch.cat([known, outputs @ self.new_output_embeddings.to(self.dtype).T], dim=1)
