"""LoRA on the language model, kept in the files and under the names that peft reads."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn

from captioner.families.probes import Probes
from captioner.families.vlm.base import Base
from captioner.families.vlm.lora import LoraLayers
from captioner.families.vlm.network import TunedDecoder
from captioner.families.vlm.steering import Steering, connector_of
from synth.core.atomic import write_bytes

WEIGHTS_FILE = "adapter_model.safetensors"
STEERING_FILE = "steering.safetensors"  # the probes apart from the connector, for stored features
_ROWS = "base_model.model.{}.token_adapter.trainable_tokens_delta"


class Adapter:
    """A new adapter leaves the base's output unchanged."""

    def __init__(self, base: Base, network: Any, decoder: TunedDecoder) -> None:
        from peft import LoraConfig, get_peft_model

        table, lm = base.table, decoder.lm
        self._base, self._decoder = base, decoder
        self._names = {module: name for name, module in network.named_modules()}
        self._connector = connector_of(network)
        present = {name.rpartition(".")[2] for name, _ in lm.layers.named_modules()}
        if absent := [layer for layer in table.layers if layer not in present]:
            linear = {name.split(".")[-2] for name, each in lm.layers.named_parameters() if each.ndim == 2}
            raise base.refusal(f"it has no layer '{absent[0]}', unless vlm.layers names some of {sorted(linear)}")
        # The picture encoder has layers of the same names, and must stay as it was when the features were stored.
        targets = rf"{re.escape(self._names[lm.layers])}\..*\.({'|'.join(map(re.escape, table.layers))})"
        lm.lay_out_for_gradients()
        self._peft: Any = get_peft_model(
            network, LoraConfig(r=table.rank, lora_alpha=table.alpha, target_modules=targets)
        )
        self._peft.eval()
        lm.lora = LoraLayers(lm.layers, lm.head)

    @property
    def connector(self) -> nn.Linear:
        if self._connector is None:
            raise self._base.refusal("its image tokens come from no linear layer, which train.probes needs")
        return self._connector

    @property
    def connector_bias(self) -> Tensor:
        """A LoRA reads the layer's input, so the probes must leave out what the layer adds."""
        bias: Tensor | None = self.connector.bias
        return torch.zeros(self.connector.out_features) if bias is None else bias.detach().float().cpu()

    def write(self, folder: Path) -> None:
        from peft import get_peft_model_state_dict

        tokenizer = self._decoder.tokenizer
        weights = get_peft_model_state_dict(self._peft, save_embedding_layers=False)
        tables = dict(self._tables()) if tokenizer.words else {}
        weights.update({_ROWS.format(name): rows.detach().clone() for name, rows in tables.items()})
        added = list(range(tokenizer.base_size, tokenizer.base_size + len(tokenizer.words)))
        config = replace(
            self._peft.peft_config["default"],
            base_model_name_or_path=self._base.table.model,
            revision=self._base.source.revision,
            inference_mode=True,
            trainable_token_indices=dict.fromkeys(tables, added) or None,
        )
        if steering := self._decoder.lm.steering:
            name, rank = self._names[self.connector], len(steering.probes.names)
            for matrix, values in zip("AB", steering.as_lora(self.connector), strict=True):
                weights[f"base_model.model.{name}.lora_{matrix}.weight"] = values
            config.target_modules += f"|{re.escape(name)}"
            config.rank_pattern, config.alpha_pattern = {name: rank}, {name: rank}
            parts = {"probes": steering.probes.weights.contiguous(), "vectors": steering.vectors.detach().cpu()}
            write_bytes(folder / STEERING_FILE, save(parts | {"size": torch.tensor(steering.size)}))
        write_bytes(folder / WEIGHTS_FILE, save(weights, {"format": "pt"}))
        config.save_pretrained(folder)
        self._base.processor.save_pretrained(folder)

    def read(self, folder: Path, words: list[str], kinds: list[str]) -> None:
        from peft import get_peft_model_state_dict, set_peft_model_state_dict

        weights = load_file(folder / WEIGHTS_FILE)
        if words:
            rows = [weights[_ROWS.format(name)] for name, _ in self._tables()]
            self._decoder.lm.set_new_embeddings(rows[0], rows[-1])
            self._decoder.tokenizer.add(words)
        if kinds:
            parts, lm = load_file(folder / STEERING_FILE), self._decoder.lm
            probes = Probes(tuple(kinds), parts["probes"], self.connector_bias)
            lm.steering = Steering(probes, parts["vectors"], parts["size"].item(), lm.device)
        names = get_peft_model_state_dict(self._peft, save_embedding_layers=False)
        set_peft_model_state_dict(self._peft, {name: weights[name] for name in names})

    def lora_weights_in(self, folder: Path) -> list[Tensor]:
        """Those of another adapter with the same layers, in the order of this one's."""
        weights = load_file(folder / WEIGHTS_FILE)
        trained = ((name, own) for name, own in self._peft.named_parameters() if own.requires_grad)
        return [weights[name.replace(".default.", ".")].to(own) for name, own in trained]

    def _tables(self) -> Iterator[tuple[str, Tensor]]:
        lm = self._decoder.lm
        yield self._names[lm.embeddings], lm.new_input_embeddings
        if not lm.tied:  # else peft ties the output rows to the input rows by itself
            yield self._names[lm.head], lm.new_output_embeddings
