"""Folders that hold psnoc's pretrained models with random weights, at their true sizes or at tiny ones."""

import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

SPECIAL = ["<pad>", "<|im_start|>", "<end_of_utterance>", "<image>", "<fake_token_around_image>", "<global-img>"]
TEMPLATE = (
    "<|im_start|>{% for message in messages %}{{ message.role | capitalize }}:{% for part in message.content %}"
    "{{ '<image>' if part.type == 'image' else ' ' + part.text }}{% endfor %}<end_of_utterance>{{ '\n' }}{% endfor %}"
    "{% if add_generation_prompt %}Assistant:{% endif %}"
)


def smolvlm(folder: Path, captions: Iterable[str], tiny: bool) -> None:
    """SmolVLM-500M-Instruct."""
    words, side, shrink = (600, 64, 2) if tiny else (49_280, 512, 4)
    text = transformers.LlamaConfig(
        **_layers(tiny, 960, 2560, 32, 15), num_key_value_heads=2 if tiny else 5, vocab_size=words, pad_token_id=0
    )
    config = transformers.Idefics3Config(
        text_config=text,
        vision_config={**_layers(tiny, 768, 3072, 12, 12), "image_size": side, "patch_size": 16},
        scale_factor=shrink,
        image_token_id=SPECIAL.index("<image>"),
        pad_token_id=0,
    )
    _network(transformers.Idefics3ForConditionalGeneration, config).bfloat16().save_pretrained(folder)
    pictures = transformers.Idefics3ImageProcessor(
        size={"longest_edge": 4 * side}, max_image_size={"longest_edge": side}
    )
    transformers.Idefics3Processor(
        pictures, _tokenizer(captions, words), image_seq_len=(side // 16 // shrink) ** 2, chat_template=TEMPLATE
    ).save_pretrained(folder)


def siglip(folder: Path, captions: Iterable[str], tiny: bool) -> None:
    """siglip-base-patch16-224."""
    words, layers = 600 if tiny else 32_000, _layers(tiny, 768, 3072, 12, 12)
    text = {**layers, "vocab_size": words, "bos_token_id": 1, "eos_token_id": 2}
    network = _network(transformers.SiglipModel, transformers.SiglipConfig(text_config=text, vision_config=layers))
    network.logit_scale.data.fill_(math.log(1000))  # so that rounding the log-odds hides no difference
    network.save_pretrained(folder)
    _tokenizer(captions, words).save_pretrained(folder)


def dinov2(folder: Path, tiny: bool) -> None:
    """dinov2-small."""
    layers = _layers(tiny, 384, 1536, 12, 6)
    del layers["intermediate_size"]  # always four times the width
    _network(transformers.Dinov2Model, transformers.Dinov2Config(**layers, image_size=518)).save_pretrained(folder)
    transformers.BitImageProcessor().save_pretrained(folder)


def glove(path: Path, words: Iterable[str]) -> None:
    generator = np.random.default_rng(0)
    rows = (" ".join([word, *map("{:.3f}".format, generator.normal(0, 0.3, 300))]) for word in sorted(set(words)))
    path.write_text("\n".join(rows), "utf-8")


def _layers(tiny: bool, *true_sizes: int) -> dict[str, int]:
    names = "hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads"
    return dict(zip(names, (32, 64, 2, 4) if tiny else true_sizes, strict=True))


def _network(kind: Any, config: Any) -> Any:
    torch.manual_seed(0)
    return kind(config)


def _tokenizer(captions: Iterable[str], size: int) -> Any:
    """Learnt from the captions, and filled up with words that no text has."""
    learnt = Tokenizer(models.BPE())
    learnt.pre_tokenizer, learnt.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    options = {"special_tokens": SPECIAL, "initial_alphabet": pre_tokenizers.ByteLevel.alphabet()}
    learnt.train_from_iterator(captions, trainers.BpeTrainer(vocab_size=size, show_progress=False, **options))
    stored = json.loads(learnt.to_str())
    stored["model"]["vocab"] |= {f"Ġw{token}": token for token in range(learnt.get_vocab_size(), size)}
    filled = Tokenizer.from_str(json.dumps(stored))
    return transformers.PreTrainedTokenizerFast(tokenizer_object=filled, pad_token=SPECIAL[0], eos_token=SPECIAL[2])
