"""A photo's regions are the embeddings of its image tokens. LoRA does not change them, so they can be stored."""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from captioner.families.vlm import picture_attention
from captioner.families.vlm.base import Base
from captioner.families.vlm.fast_linear import Forwards, benefits_from_onednn, fast_forwards, replacing_forwards
from captioner.families.vlm.settings import VlmTable
from captioner.features.encoder import Encoder, Extractor, Image, Regions
from captioner.features.weight_files import fingerprint, located
from synth.core.errors import UserError
from synth.core.hardware import compute_dtype, parallel_map


@dataclass(frozen=True)
class PictureEncoder(Encoder):
    table: VlmTable
    fingerprint: str | None  # of a model in a folder, since a path says nothing of what is there
    loaded: Any = field(default=None, compare=False, repr=False)  # a captioner's network, so that one copy serves both

    @classmethod
    def of(cls, table: VlmTable, root: Path) -> Self:
        folder = located(root, table.model)
        files = sorted([*folder.glob("*.safetensors"), *folder.glob("*.json")])
        return cls(table, fingerprint(files) if folder.is_dir() else None)

    @property
    def name(self) -> str:
        options = hashlib.sha256(json.dumps(self.table.picture, sort_keys=True, default=str).encode()).hexdigest()[:8]
        return re.sub(r"[^\w.-]+", "_", f"vlm-{self.fingerprint or self.table.model}-{options}")

    def base(self, root: Path) -> Base:
        if self.fingerprint and self.of(self.table, root).fingerprint != self.fingerprint:
            raise UserError(
                f"{located(root, self.table.model)} does not hold the model that this captioner was trained on. "
                "Put that model there."
            )
        return Base(self.table, root, self.revisions)

    def extractor(self, device: torch.device, root: Path) -> "PictureExtractor":
        base, network, dtype = self.base(root), self.loaded, compute_dtype(device, self.precision)
        if network is None or (network.device.type, network.dtype) != (device.type, dtype):
            network = base.network(device, dtype)
        picture_attention.use_in(network)
        return PictureExtractor(base, network)

    def photos_at_once(self, device: torch.device) -> int:
        return 8 if device.type == "cpu" else 16


class _EarlyExit(Exception):
    """Stops the model where its language model would begin. It carries the input embeddings."""


def _stop(embeddings: Tensor | None) -> None:
    raise _EarlyExit(embeddings)


class PictureExtractor(Extractor):
    def __init__(self, base: Base, network: Any) -> None:
        self.source, self._base, self._network = base.source, base, network
        # Threads can share a tokenizer once its options are set, which the first call does.
        base.prompt_tokens()

    def prepare(self, image: Image) -> Any:
        return self._base.inputs([image]).to(self._network.dtype)

    def encode(self, prepared: Sequence[Any]) -> list[Regions]:
        with self.capturing(_stop), replacing_forwards(self._forwards):
            if self._network.device.type == "cpu":
                return parallel_map(lambda inputs: self._encoded([inputs])[0], prepared)
            # Only tensors of one shape can be joined. With tiling, a photo's proportions decide the shapes.
            alike = groupby(prepared, lambda inputs: [getattr(each, "shape", object()) for each in inputs.values()])
            return [regions for _, batch in alike for regions in self._encoded([*batch])]

    @torch.inference_mode()
    def _encoded(self, batch: Sequence[Any]) -> list[Regions]:
        moved = [copy(inputs).to(self._network.device) for inputs in batch]  # `to` works in place
        inputs = moved[0] if len(moved) == 1 else {name: torch.cat([each[name] for each in moved]) for name in moved[0]}
        captured: Sequence[Tensor | None] = ()
        try:
            self._network(**inputs, use_cache=False)
        except _EarlyExit as early_exit:
            captured = early_exit.args
        return self.pictures_in(captured, inputs["input_ids"])

    @cached_property
    def _forwards(self) -> Forwards:
        network = self._network
        if not benefits_from_onednn(network.device, network.dtype):
            return {}
        language_model = {*network.get_decoder().modules(), network.get_output_embeddings()}
        return fast_forwards(module for module in network.modules() if module not in language_model)

    def capturing(self, callback: Callable[[Tensor | None], None]) -> AbstractContextManager[object]:
        """Within the block, `callback` gets the language model's input embeddings."""
        hook: AbstractContextManager[object] = self._network.get_decoder().register_forward_pre_hook(
            lambda _, args, kwargs: callback(kwargs.get("inputs_embeds")), with_kwargs=True
        )
        return hook

    def pictures_in(self, captured: Sequence[Tensor | None], prompts: Tensor) -> list[Regions]:
        if not captured or captured[0] is None:
            raise self._base.refusal("it does not hand the picture to its language model as embeddings")
        rows = zip(captured[0], prompts, strict=True)
        return [embeddings[self._base.picture_in(tokens)].half().cpu().numpy() for embeddings, tokens in rows]
