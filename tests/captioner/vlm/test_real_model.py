"""With the real SmolVLM."""

import re
from pathlib import Path

import pytest
import torch

from captioner.decoding.captions import constraints_for, decode, describe
from captioner.engines.loading import ready_model
from captioner.families.registry import load_model, save_model
from captioner.families.vlm.settings import VlmTable
from captioner.features.encoder import RegionBatch
from captioner.training.mixture import Mixture
from captioner.training.objectives import PackedCrossEntropy, TokenizedCaption
from captioner.training.update import update

pytestmark = pytest.mark.slow
CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def regions(smol, photos):
    return smol.encoder.extractor(CPU, Path()).regions(photos[:2])


@pytest.fixture(scope="module")
def base():
    return ready_model(None, CPU, None, {"vlm": {"model": VlmTable().model}})


def test_the_base_begins_with_the_subject_and_leaves_the_picture_out(base, regions):
    for caption in describe(base, regions):
        assert not re.search(r"^(There|The) |\b(image|picture|photo)\b", caption)
        assert len(base.tokenizer.encode(caption)) >= 8


def test_the_base_says_a_word_that_it_avoids_when_it_must(base, regions):
    wanted = tuple(constraints_for({"picture": ["picture"]}, base.tokenizer).values())
    assert re.search(r"\bpicture\b", base.tokenizer.text(decode(base, regions[:1], [wanted])[0]))


def test_a_name_comes_out_as_typed(smol, regions):
    wanted = tuple(constraints_for({"name": ["Søren 3000"], "bus": ["bus"]}, smol.tokenizer).values())
    caption = smol.tokenizer.text(decode(smol, regions[:1], [wanted])[0])
    assert re.search(r"\bSøren 3000\b", caption) and re.search(r"(?i)\bbus\b", caption)


def test_it_learns_an_invented_word_and_plain_peft_says_it_too(untrained, regions, photo_files, run_card, tmp_path):
    model, caption = untrained(None, precision="auto"), "A drawing of a zovufel."
    model.decoding = model.decoding.model_copy(update={"beam": 1})
    model.prepare_to_learn(["zovufel", "bus"], [(regions[0], caption)] * 3, [])
    assert model.tokenizer.words == ["zovufel"]
    photos = Mixture([[TokenizedCaption(0, model.tokenizer.encode(caption))]], [], None, 1, [0])
    objective = PackedCrossEntropy(regions, photos, model.max_tokens, model.network.end)
    optimizer = torch.optim.AdamW(model.network.parameters())
    for iteration in range(8):
        update(model.network, optimizer, objective, objective.batch(iteration), 1e-3, 1)
    assert describe(model, regions[:1]) == [caption]

    save_model(model, tmp_path)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 20e6
    assert run_card(tmp_path, photo_files[0])["caption"] == caption
    batch, ids = RegionBatch.of(regions), [model.tokenizer.encode(caption)]
    with torch.no_grad():
        again = load_model(tmp_path, CPU).network.logits_of(batch, [1], ids)
        assert torch.equal(again, model.network.logits_of(batch, [1], ids))
