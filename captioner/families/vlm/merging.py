"""Writes the base with the adapter merged in, as a folder that loads without peft."""

from pathlib import Path
from typing import Any

import torch

from captioner.families.vlm.base import Base


def write_merged(base: Base, adapter: Path, vocabulary: int, options: dict[str, Any], out: Path) -> None:
    """In fp32, since bf16 would round away much of what a short training changes."""
    from peft import PeftModel

    network = base.network(torch.device("cpu"), torch.float32)
    if vocabulary > len(network.get_input_embeddings().weight):
        network.resize_token_embeddings(vocabulary, mean_resizing=False)
    tuned: Any = PeftModel.from_pretrained(network, str(adapter), torch_device="cpu")
    merged = tuned.merge_and_unload()
    merged.generation_config.update(**options)
    merged.save_pretrained(out)
    base.processor.save_pretrained(out)
