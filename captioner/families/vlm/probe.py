"""Checks, before any training, that our packed forward pass gives the same logits as the model's own."""

import hashlib
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import numpy as np
import torch

from captioner.families.vlm.base import Base
from captioner.families.vlm.encoder import PictureExtractor
from captioner.families.vlm.network import TunedDecoder
from captioner.families.vlm.tokenizer import SubwordTokenizer
from captioner.features.encoder import RegionBatch
from synth.core.hardware import is_out_of_memory

TOLERANCE = {torch.float32: 0.01, torch.bfloat16: 0.1}  # of the logits' spread


def checked_decoder(base: Base, network: Any) -> TunedDecoder:
    """The check costs as much as two captions, so a model from the hub that has passed it is not checked again."""
    from huggingface_hub import cached_assets_path

    if not (revisions := base.source.revisions()):
        return _probed(base, network)
    setting = revisions, base.table.model_dump_json(), network.device.type, str(network.dtype)
    key = hashlib.sha256(repr((setting, [*map(version, ("psnoc", "transformers", "torch"))])).encode()).hexdigest()
    try:
        passed = cached_assets_path("psnoc", "passed") / key[:24]
    except OSError:  # a cache that cannot be written
        return _probed(base, network)
    if passed.exists():
        return TunedDecoder(base, network)
    decoder = _probed(base, network)
    with suppress(OSError):
        passed.touch()
    return decoder


@torch.no_grad()
def _probed(base: Base, network: Any) -> TunedDecoder:
    tokenizer = SubwordTokenizer(base.processor.tokenizer, base.template)
    rows, columns = np.mgrid[:96, :128]
    image = np.stack([2 * rows, 2 * columns, rows + columns], axis=2).astype(np.uint8)
    caption = tokenizer.encode("Two colours fade into a third")
    captured: list[Any] = []
    try:
        inputs = base.inputs([image], answer_start=caption).to(network.device, network.dtype)
        extractor = PictureExtractor(base, network)
        with extractor.capturing(captured.append):
            theirs = network(**inputs, use_cache=False).logits[0, -len(caption) - 1 : -1, : tokenizer.base_size].float()
        batch = RegionBatch.of(extractor.pictures_in(captured, inputs["input_ids"])).to(network.device)
        decoder = TunedDecoder(base, network)
        ours = decoder.logits_of(batch, [0], [caption]).float()
        stepper, photo = decoder.prefill(batch), torch.zeros(1, dtype=torch.long, device=network.device)
        stepper.step(photo, photo + caption[0], stepper.step(photo, photo, stepper.start(photo))[1])
    except (RuntimeError, TypeError, ValueError, AttributeError, IndexError, KeyError) as error:
        if is_out_of_memory(error):
            raise base.refusal("there is too little memory for it") from error
        cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
        raise base.refusal(f"a {base.config.model_type} model cannot be run from stored pictures ({cause})") from error
    # By deviation, since adding a constant to all logits changes no probability.
    if not (ours - theirs).std(dim=1).mean() <= TOLERANCE[network.dtype] * theirs.std(dim=1).mean():
        raise base.refusal(
            f"a {base.config.model_type} model gives other results from stored pictures than from photos, "
            "as happens when a picture has positions or attention of its own"
        )
    return decoder
