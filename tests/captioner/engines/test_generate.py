"""`--model NAME`, with tiny random models of several architectures."""

import json
import shutil

import pytest
import torch
import transformers
from PIL import Image

from captioner import Captioner
from captioner.engines.engine import Request
from captioner.engines.generator import Generator
from captioner.engines.prompting import Prompter
from synth.core.pretrained import Pretrained
from tests.captioner.library.conftest import caption
from tests.captioner.vlm.conftest import TEXT, tiny_llava, tiny_qwen, tiny_tokenizer  # noqa: F401

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("pics")]


@pytest.fixture(scope="module")
def tiny_blip(tiny_tokenizer, tmp_path_factory):  # noqa: F811
    """It has no chat template."""
    text = {**TEXT, "vocab_size": len(tiny_tokenizer), "bos_token_id": 1, "sep_token_id": 2, "encoder_hidden_size": 32}
    config = transformers.BlipConfig(text_config=text, vision_config={**TEXT, "image_size": 32, "patch_size": 16})
    torch.manual_seed(0)
    transformers.BlipForConditionalGeneration(config).save_pretrained(folder := tmp_path_factory.mktemp("blip"))
    pictures = transformers.BlipImageProcessor(size={"height": 32, "width": 32})
    transformers.BlipProcessor(pictures, tiny_tokenizer).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def tiny_encoder_decoder(tiny_tokenizer, tmp_path_factory):  # noqa: F811
    """It has no processor for both pictures and text."""
    config = transformers.VisionEncoderDecoderConfig.from_encoder_decoder_configs(
        transformers.ViTConfig(**TEXT, image_size=32, patch_size=16),
        transformers.GPT2Config(n_embd=32, n_layer=1, n_head=2, vocab_size=len(tiny_tokenizer), eos_token_id=2),
        decoder_start_token_id=1,
        pad_token_id=0,
    )
    torch.manual_seed(0)
    folder, pictures = tmp_path_factory.mktemp("joined"), transformers.ViTImageProcessor(size=32)
    for part in (transformers.VisionEncoderDecoderModel(config), pictures, tiny_tokenizer):
        part.save_pretrained(folder)
    return folder


@pytest.mark.parametrize("architecture", ["tiny_llava", "tiny_qwen", "tiny_blip", "tiny_encoder_decoder"])
def test_any_architecture_captions_and_says_what_it_must(architecture, request):
    flags = "--model", request.getfixturevalue(architecture), "--must", "okapi", "--must", "bus"
    [row] = json.loads(caption("pics/a.png", *flags, "--json").stdout)
    assert " okapi" in row["caption"].lower() and " bus" in row["caption"].lower()
    assert "Describe" not in row["caption"] and not row["caption"].rstrip(".").endswith(("okapi)", "bus)"))


def test_the_prompt_and_the_weights_are_part_of_the_fingerprint(tiny_llava, monkeypatch):  # noqa: F811
    def counted(self, pictures, *arguments):
        asked.append(len(pictures))
        return replies(self, pictures, *arguments)

    asked, replies, folder = [], Generator.replies, shutil.copytree(tiny_llava, "model")
    monkeypatch.setattr(Generator, "replies", counted)
    monkeypatch.setattr("captioner.engines.generator.FOR_A_PROMPT", 20)
    first = Captioner(model=folder).caption("pics/a.png")
    assert Captioner(folder).caption("pics/a.png") == first and len(asked) == 1
    assert Captioner(model=folder, prompt="A bus?").caption("pics/a.png") != first
    shutil.copyfile(tiny_llava / "model.safetensors", "model/model.safetensors")
    assert Captioner(model=folder).caption("pics/a.png") == first and len(asked) == 3


def test_a_batch_is_padded_and_halved_when_memory_runs_out(tiny_qwen, monkeypatch):  # noqa: F811
    def generate(**inputs):
        if len(inputs["input_ids"]) > 2:
            raise RuntimeError("CUDA out of memory")
        return real(**inputs)

    monkeypatch.setattr("captioner.engines.generator.FOR_A_SENTENCE", 8)
    generator, prompter = (
        Generator(Pretrained(str(tiny_qwen)), torch.device("cpu"), False),
        Prompter(None, 768, tiny_qwen),
    )
    generator._network.float()
    real, generator._network.generate = generator._network.generate, generate
    pictures = [
        Image.open(f"pics/{name}.png").resize((side, 60)) for name, side in zip("abca", (60, 200, 90, 140), strict=True)
    ]
    alone = [generator.replies([each], Request(), prompter)[0] for each in pictures]
    assert generator.replies(pictures, Request(), prompter) == alone and len({*alone}) > 1


def test_a_model_that_thinks_gets_room_for_its_answer(tiny_llava, tiny_tokenizer, monkeypatch):  # noqa: F811
    def generate(self, input_ids, max_new_tokens, logits_processor, **_):
        logits_processor[0](input_ids, None)
        return torch.cat([input_ids, torch.tensor([tokens[:max_new_tokens]])], dim=1)

    tokens = tiny_tokenizer.encode(f"<think>{'Hm. ' * 99}</think>A bus.</turn>")
    monkeypatch.setattr(transformers.LlavaForConditionalGeneration, "generate", generate)
    assert Captioner(model=tiny_llava).caption("pics/a.png") == "A bus."


def test_a_wrong_model_gets_one_message():
    transformers.GPT2Config().save_pretrained("text")
    for model, told in (("text", "not an image-text-to-text"), ("llava:7b", "--server"), ("pics/gone", "no folder")):
        assert told in " ".join(caption("pics", "--model", model, status=1).stderr.split())
    assert "prompt is empty" in caption("pics", "--prompt", " ", status=1).stderr
