"""Two architectures: the real SmolVLM, and a LLaVA with tiny random weights, tied rows and another chat template."""

import json
import re
import shutil
from pathlib import Path

import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from captioner.families.presets import settings_without_workspace
from captioner.families.registry import family_named
from captioner.families.vlm.settings import VlmTable
from captioner.training.steps import train
from synth.data.photos import read_photo
from synth.generation.generate import generate
from synth.intake.creation import init_workspace
from synth.workspace import Workspace

CPU = torch.device("cpu")
SPECIAL = ["<pad>", "<turn>", "</turn>", "<image>", "<video>"]
TEMPLATE = (
    "{% for message in messages %}<turn>{{ message.role }}\n{% for part in message.content %}"
    "{{ '<image>' if part.type == 'image' else part.text }}{% endfor %}</turn>{% endfor %}"
    "{% if add_generation_prompt %}<turn>assistant\n{% endif %}"
)
TEXT = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
QUICK_SETTINGS = """
[vlm]
model = "tiny"
rank = 8
max_tokens = 16
layers = ["q_proj", "v_proj", "o_proj", "up_proj", "down_proj"]
[photos]
paired = 30
partial = 4
val = 4
pairs = 4
[train]
save_every = 4
precision = "fp32"
start_competes = false
[step1]
iterations = 120
rate = 0.005
[step2]
most_passes = 8
iterations = 10
rate = 0.005
[step3]
rounds = 2
iterations = 5
batch = 4
samples = 3
"""


@pytest.fixture(scope="session")
def tiny_tokenizer(drawn_data):
    """Learnt from the drawn captions and a few more words."""
    files = [json.loads(path.read_bytes()) for path in sorted(drawn_data.coco.rglob("captions*.json"))]
    texts = [each["caption"] for file in files for each in file["annotations"]]
    bytewise = Tokenizer(models.BPE())
    bytewise.pre_tokenizer, bytewise.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=450, special_tokens=SPECIAL, initial_alphabet=alphabet, show_progress=False
    )
    bytewise.train_from_iterator([*texts, *["a bus"] * 500], trainer)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=bytewise, pad_token="<pad>", eos_token="</turn>")


@pytest.fixture(scope="session")
def tiny_llava(tiny_tokenizer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("llava")
    # More rows than tokens, as many real models have.
    text = transformers.Qwen2Config(
        **TEXT,
        num_key_value_heads=2,
        vocab_size=len(tiny_tokenizer) + 2,
        initializer_range=0.2,
        tie_word_embeddings=True,
    )
    vision = transformers.CLIPVisionConfig(**TEXT, image_size=32, patch_size=16)
    config = transformers.LlavaConfig(
        text_config=text, vision_config=vision, image_token_id=SPECIAL.index("<image>"), tie_word_embeddings=True
    )
    torch.manual_seed(0)
    transformers.LlavaForConditionalGeneration(config).save_pretrained(folder)
    transformers.LlavaProcessor(
        transformers.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32),
        tiny_tokenizer,
        patch_size=16,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=TEMPLATE,
    ).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_qwen(tiny_tokenizer, tmp_path_factory):
    """Its picture tokens have positions in two dimensions."""
    folder = tmp_path_factory.mktemp("qwen")
    rope = {"rope_type": "default", "mrope_section": [2, 1, 1], "rope_theta": 100.0}
    text = {**TEXT, "num_key_value_heads": 2, "vocab_size": len(tiny_tokenizer), "rope_parameters": rope}
    config = transformers.Qwen2VLConfig(
        text_config={**text, "initializer_range": 0.2, "bos_token_id": 1, "eos_token_id": 2},
        vision_config={"depth": 1, "embed_dim": 16, "hidden_size": 32, "num_heads": 2},
        image_token_id=SPECIAL.index("<image>"),
        video_token_id=SPECIAL.index("<video>"),
    )
    torch.manual_seed(0)
    transformers.Qwen2VLForConditionalGeneration(config).save_pretrained(folder)
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tiny_tokenizer.backend_tokenizer,
        pad_token="<pad>",
        extra_special_tokens={"image_token": "<image>", "video_token": "<video>"},
    )
    pictures = transformers.Qwen2VLImageProcessor(size={"shortest_edge": 56 * 56, "longest_edge": 140 * 140})
    videos = transformers.Qwen2VLVideoProcessor()
    transformers.Qwen2VLProcessor(pictures, tokenizer, videos, chat_template=TEMPLATE).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def untrained():
    def make(name, device=CPU, precision="fp32", **vlm):
        overrides = {
            "vlm": {"model": str(name or VlmTable().model), **vlm},
            "train": {"precision": precision},
        }
        return family_named("vlm").begin(settings_without_workspace(overrides, "vlm"), Path(), [], {}, 0, device)

    return make


@pytest.fixture(scope="session")
def smol(untrained):
    """The real base model. Do not change it."""
    return untrained(None, precision="auto")


@pytest.fixture(scope="session")
def photo_files(drawn_data):
    return sorted(drawn_data.coco.rglob("*.jpg"))[:5]


@pytest.fixture(scope="session")
def photos(photo_files):
    return [read_photo(path) for path in photo_files]


@pytest.fixture(scope="session")
def tuned_once(tiny_llava, drawn_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned")
    init_workspace(folder, drawn_data.coco, drawn_data.splits, drawn_data.novel, "renamed", "demo")
    shutil.copytree(tiny_llava, folder / "tiny")
    with (folder / "psnoc.toml").open("a") as file:
        file.write(QUICK_SETTINGS)
    workspace = Workspace.open(folder)
    generate(workspace, k=6, recipe="paper", workers=1)
    train(workspace, device="cpu", family="vlm")
    return workspace


@pytest.fixture
def tuned(tuned_once, tmp_path):
    """A moved copy of a workspace under protocol `renamed`, whose default run has all three steps."""
    return Workspace.open(shutil.copytree(tuned_once.root, tmp_path / "moved"))


@pytest.fixture(scope="session")
def run_card():
    """Runs the code in a model's card, which uses no psnoc, and returns its variables."""

    def run(folder, photo):
        [code] = re.findall(r"```python\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)
        assert "psnoc" not in code and "captioner" not in code
        variables = {}
        exec(code.replace('"FOLDER"', repr(str(folder))).replace('"PHOTO"', repr(str(photo))), variables)
        return variables

    return run
