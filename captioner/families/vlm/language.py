"""The base's language model, run on a flat run of tokens, with trainable rows for the words that were added."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from captioner.families.vlm import attention
from captioner.families.vlm.attention import Layout, Memory
from captioner.families.vlm.lora import LoraLayers
from captioner.families.vlm.packing import PICTURE, Packed
from captioner.features.encoder import RegionBatch


class Language:
    def __init__(self, network: Any, base_size: int) -> None:
        self.layers, self.base_size = network.get_decoder(), base_size
        self.embeddings, self.head = network.get_input_embeddings(), network.get_output_embeddings()
        self.device, self.dtype = self.head.weight.device, self.head.weight.dtype
        self.tied = self.head.weight is self.embeddings.weight
        self.set_new_rows(*[torch.empty(0, self.head.weight.shape[1])] * 2)
        self.lora = LoraLayers(self.layers, self.head)  # none, until an adapter is put on
        attention.use_in(self.layers)
        if self.device.type == "cpu":  # where a product is quicker if its matrix is stored by columns
            for layer in (*self.layers.modules(), *([] if self.tied else [self.head])):
                if isinstance(layer, nn.Linear):
                    layer.weight.data = layer.weight.data.T.contiguous().T

    def set_new_rows(self, reading: Tensor, saying: Tensor) -> None:
        """They stand apart from the base's rows, whose gradient would cost as much as all the rest."""
        self.saying_rows = nn.Parameter(saying.to(self.device, torch.float32, copy=True))
        self.reading_rows = self.saying_rows if self.tied else nn.Parameter(reading.to(self.saying_rows, copy=True))

    def read_packed(self, batch: RegionBatch, packed: Packed, memory: Memory | None = None) -> Tensor:
        in_picture = (packed.tokens == PICTURE)[:, None]
        inputs = self.embedded(packed.tokens.clamp(min=0))
        inputs = inputs.masked_scatter(in_picture, batch.regions[batch.mask].to(self.dtype))
        return self.outputs(inputs, packed.positions, Layout(packed.places, packed.visible, memory, packed.shared))

    def embedded(self, tokens: Tensor) -> Tensor:
        known: Tensor = self.embeddings(tokens.clamp(max=self.base_size - 1))
        if not len(self.reading_rows):
            return known
        new = functional.embedding((tokens - self.base_size).clamp(min=0), self.reading_rows)
        scaled = new * getattr(self.embeddings, "embed_scale", 1)
        return known.where((tokens < self.base_size)[:, None], scaled.to(self.dtype))

    def outputs(self, inputs: Tensor, positions: Tensor, layout: Layout) -> Tensor:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16):
            result = self.layers(
                inputs_embeds=inputs[None], position_ids=positions[None], use_cache=False, layout=layout
            )
        outputs: Tensor = result.last_hidden_state[0]
        return outputs

    def logits(self, outputs: Tensor) -> Tensor:
        outputs = outputs.to(self.dtype)
        known: Tensor = self.head(outputs)[:, : self.base_size]
        if not len(self.saying_rows):
            return known
        return torch.cat([known, outputs @ self.saying_rows.to(self.dtype).T], dim=1)
