"""The model card, and the options with which transformers' own `generate` writes as our search does."""

import json
from collections.abc import Sequence
from importlib import resources
from string import Template
from typing import Any

from captioner.families.vlm.network import TunedDecoder
from captioner.families.vlm.settings import VlmTable
from captioner.settings import DecodingSettings


def generation_options(network: TunedDecoder, table: VlmTable, decoding: DecodingSettings) -> dict[str, Any]:
    options = {"max_new_tokens": table.max_tokens + 2, "num_beams": decoding.beam, "length_penalty": 0.0}
    if not network.untuned:
        return options | {"eos_token_id": network.end}
    return options | {
        "eos_token_id": [network.end, network.tokenizer.full_stop],
        "min_new_tokens": decoding.min_words,
        "begin_suppress_tokens": network.banned_first.tolist(),
        "suppress_tokens": network.fillers.tolist(),
    }


def card(
    network: TunedDecoder, table: VlmTable, revision: str | None, options: dict[str, Any], findings: Sequence[str]
) -> str:
    size = network.tokenizer.base_size + len(network.tokenizer.words)
    too_small = size > len(network.lm.embeddings.weight)
    return Template(resources.files(__package__).joinpath("card_template.md").read_text("utf-8")).substitute(
        base=json.dumps(table.model),
        prompt=json.dumps(table.prompt, ensure_ascii=False),
        findings="\n".join(f"- {line}" for line in findings or ["No novel object was measured."]),
        revision=revision or "none, since it is a folder",
        at_revision=f', revision="{revision}"' if revision else "",
        resize=f"model.resize_token_embeddings({size}, mean_resizing=False)  # for the new words\n" * too_small,
        options="".join(f"    {name}={value},\n" for name, value in options.items()),
    )
