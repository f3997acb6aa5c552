"""What both families make with a revision goes on with it, and asks the hub for nothing that is cached."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
import transformers
from safetensors.torch import load_file, save_file

import captioner
from captioner.decoding.captions import describe
from captioner.families.presets import settings_of
from captioner.families.registry import family_named, load_model
from captioner.features.extraction import features_of, open_store
from captioner.features.regions import RegionEncoder
from captioner.features.settings import FeatureSettings
from captioner.training.saves import Saves
from synth.core.pretrained import recorded_revisions, update
from tests.stand_in_hub import stand_in_hub

pytestmark = pytest.mark.slow
CPU = torch.device("cpu")
BASE, BACKBONE, WORDS = "someone/llava", "someone/vit", "someone/bert"
TINY = {"hidden_size": 24, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
BRIEF = {
    "photos": {"paired": 8, "partial": 2, "val": 2, "pairs": 3},
    "train": {"save_every": 1},
    "step1": {"iterations": 2, "batch": 4, "validations": 1},
    "step2": {"iterations": 1, "batch": 4, "validations": 1},
}
OWN = {"vlm": {"vlm": {"model": BASE}}, "updown": {"features": {"model": BACKBONE}, "vectors": {"model": WORDS}}}


@pytest.fixture
def hub(tmp_path):
    with stand_in_hub(tmp_path / "cache") as hub:
        yield hub


@pytest.fixture
def publish(hub, tiny_llava, tiny_tokenizer, tmp_path):
    """Each call gives all three models new weights, and returns their revisions."""
    folders = {name: tmp_path / name for name in (BASE, BACKBONE, WORDS)}
    shutil.copytree(tiny_llava, folders[BASE])
    transformers.ViTModel(transformers.ViTConfig(**TINY, patch_size=14)).save_pretrained(folders[BACKBONE])
    transformers.ViTImageProcessor().save_pretrained(folders[BACKBONE])
    transformers.BertModel(transformers.BertConfig(**TINY, vocab_size=450)).save_pretrained(folders[WORDS])
    tiny_tokenizer.save_pretrained(folders[WORDS])
    random = torch.Generator().manual_seed(0)

    def publish():
        for folder in folders.values():
            weights = load_file(path := folder / "model.safetensors")
            save_file(
                {key: each + 0.05 * torch.randn(each.shape, generator=random) for key, each in weights.items()}, path
            )
        return {name: [hub.publish(name, folder)] for name, folder in folders.items()}

    return publish


@pytest.fixture
def set_up(tuned):
    shutil.rmtree(tuned.root / "features")
    return lambda family: tuned.overridden(BRIEF | OWN[family] | {"train": {"save_every": 1, "family": family}})


def update_all(workspace):
    for name in (BASE, BACKBONE, WORDS):
        update(name, workspace.root)


def captions_of(folder, photos):
    model = load_model(folder, CPU, "fp32")
    return describe(model, model.running_encoder.extractor(CPU, folder).regions(photos))


def revisions_of(folder):
    return json.loads((folder / "model.json").read_bytes())["pretrained"]


@pytest.mark.parametrize("family", OWN)
def test_a_model_keeps_its_revisions_and_only_new_runs_take_an_update(family, hub, publish, set_up, photos):
    workspace, first = set_up(family), publish()
    used = {name: first[name] for name in ([BASE] if family == "vlm" else [BACKBONE, WORDS])}
    step1 = captioner.train(workspace, "step1", run="old", device="cpu")
    captions = captions_of(step1, photos)
    assert revisions_of(step1) == used

    second = publish()
    shutil.rmtree(hub.cache)
    shutil.rmtree(workspace.root / "features")
    assert revisions_of(captioner.train(workspace, "step1", run="unasked", device="cpu")) == used
    update_all(workspace)
    hub.outage, hub.requests = "503", []
    step2 = captioner.train(workspace, "step2", run="old", device="cpu")
    new = captioner.train(workspace, "step1", run="new", device="cpu")
    assert revisions_of(step2) == used and revisions_of(new) == {name: second[name] for name in used}
    assert captions_of(step1, photos) == captions

    old_model, new_model = (load_model(folder, CPU, "fp32", workspace.root) for folder in (step2, new))
    photo = workspace.catalog.photos("test")[0]
    before, after = (
        features_of([photo], workspace.root, each.running_encoder, CPU)[0][0] for each in (old_model, new_model)
    )
    assert not np.allclose(before, after, atol=0.01)
    if family == "updown":  # it checks that the vectors of new words come from the source of its own
        old_model.add_names({"okapi": ("okapi",)}, settings_of(workspace), workspace.root)
        assert "okapi" in old_model.tokenizer
    assert hub.requests == []


def test_the_adapters_config_and_card_name_the_revision(hub, publish, set_up, run_card, photo_files):
    [revision] = publish()[BASE]
    folder = captioner.train(set_up("vlm"), "step1", run="card", device="cpu")
    config = json.loads((folder / "adapter_config.json").read_bytes())
    assert (config["base_model_name_or_path"], config["revision"]) == (BASE, revision)
    assert not any(str(hub.cache) in path.read_text("latin-1") for path in folder.iterdir())
    own = load_model(folder, CPU, "fp32").network.lm.embeddings.weight
    publish()
    assert run_card(folder, photo_files[0])["model"].get_input_embeddings().weight.equal(own)


@pytest.mark.parametrize("family", OWN)
def test_a_resumed_step_goes_on_with_the_revisions_that_it_began_with(family, hub, publish, set_up, monkeypatch):
    workspace, _ = set_up(family), publish()
    whole = captioner.train(workspace, "step1", run="whole", device="cpu")
    save = Saves.save

    def save_and_stop(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Saves, "save", save_and_stop)
        captioner.train(workspace, "step1", run="resumed", device="cpu")
    publish()
    update_all(workspace)
    resumed = captioner.train(workspace, "step1", run="resumed", device="cpu")
    assert revisions_of(resumed) == revisions_of(whole)
    torch.testing.assert_close(*(load_file(each / family_named(family).weights_file) for each in (resumed, whole)))


def test_a_store_that_holds_two_revisions_is_not_used(hub, publish, set_up):
    workspace, first = set_up("updown"), publish()
    photos = workspace.catalog.photos("test")[:1]

    def encoder():
        return family_named("updown").encoder_for(settings_of(workspace), workspace.root)

    before = features_of(photos, workspace.root, encoder(), CPU)[0][0]
    mixed, second = open_store(workspace.root, encoder()).folder, publish()
    (mixed / "pretrained.json").write_text(json.dumps({BACKBONE: first[BACKBONE] + second[BACKBONE]}))
    assert not np.allclose(features_of(photos, workspace.root, encoder(), CPU)[0][0], before, atol=0.01)
    assert recorded_revisions(open_store(workspace.root, encoder()).folder) == {BACKBONE: second[BACKBONE]}


@pytest.mark.parametrize("extractor", ["backbone", "detr"])
def test_timm_asks_for_nothing_of_its_own(extractor, hub, photos, tmp_path):
    if extractor == "backbone":
        name, typed = "timm/test_resnet.r160_in1k", "test_resnet"
        timm.models.save_for_hf(timm.create_model(typed), tmp_path / "model", safe_serialization=True)
    else:
        name = typed = "someone/detr"
        config = transformers.DetrConfig(d_model=16, encoder_layers=1, decoder_layers=1, backbone="test_resnet")
        transformers.DetrForObjectDetection(config).save_pretrained(tmp_path / "model")
        transformers.DetrImageProcessor().save_pretrained(tmp_path / "model")
    hub.publish(name, tmp_path / "model")
    settings = FeatureSettings(extractor=extractor, model=typed, size=64)
    [first] = RegionEncoder(settings).extractor(CPU, Path()).regions(photos[:1])
    hub.outage, hub.requests = "dropped", []
    np.testing.assert_array_equal(RegionEncoder(settings).extractor(CPU, Path()).regions(photos[:1])[0], first)
    assert hub.requests == []


def test_a_whole_process_captions_with_no_request(hub, publish, photo_files, tmp_path):
    """A process waits for its threads, so a request from one of transformers' would be counted."""
    revision = publish()[BASE]
    update(BASE, None)
    (root := tmp_path / "workspace").mkdir()
    (root / "psnoc.toml").write_text(f'format = 1\n[captioning]\nmodel = "{BASE}"\njudge = "none"\n')
    hub.outage, hub.requests = "503", []
    environment = {**os.environ, "HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(hub.cache)}
    command = [sys.executable, "-m", "captioner", "caption", photo_files[0], "--device", "cpu", "--json"]
    result = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0 and "caption" in result.stdout, result.stderr
    assert hub.requests == [] and recorded_revisions(root) == {BASE: revision}
