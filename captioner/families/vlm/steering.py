"""A steering vector learns to mean a kind's name, and is added to each image token in proportion to the kind's probe.

Both are linear, so together they are a LoRA on the connector, the layer that makes the image tokens.
"""

from typing import Any, Self

import torch
from torch import Tensor, nn

from captioner.families.probes import Probes


class Steering:
    def __init__(self, probes: Probes, vectors: Tensor, size: float, device: torch.device) -> None:
        """`size` is the root mean square of the image tokens. In that unit, one learning rate suits any base."""
        self.probes, self.size = probes, size
        self.parameter = nn.Parameter(vectors.to(device) / size)
        self._weights, self._offset = probes.weights.to(device), probes.offset.to(device)

    @classmethod
    def following(cls, earlier: "Steering | None", probes: Probes, size: float, device: torch.device) -> Self:
        """A kind keeps the vector that an earlier step taught it. A new one starts with no effect."""
        known = dict(zip(earlier.probes.names, earlier.vectors.detach().cpu(), strict=True)) if earlier else {}
        vectors = torch.stack([known.get(name, torch.zeros_like(probes.offset)) for name in probes.names])
        return cls(probes, vectors, size, device)

    @property
    def vectors(self) -> Tensor:
        return self.parameter * self.size

    def __call__(self, regions: Tensor) -> Tensor:
        regions = regions.float()
        return regions + (regions - self._offset) @ self._weights @ self.vectors

    @torch.no_grad()
    def as_lora(self, connector: nn.Linear) -> tuple[Tensor, Tensor]:
        """peft's matrices A and B, at a scale of 1."""
        return self.probes.weights.T @ connector.weight.float().cpu(), self.vectors.T.cpu().contiguous()


def connector_of(network: Any) -> nn.Linear | None:
    """The last linear layer outside the language model, if it has the width of a token."""
    language_model = {*network.get_decoder().modules(), network.get_output_embeddings()}
    width = network.get_input_embeddings().weight.shape[1]
    outside = [each for each in network.modules() if isinstance(each, nn.Linear) and each not in language_model]
    return outside[-1] if outside and outside[-1].out_features == width else None
