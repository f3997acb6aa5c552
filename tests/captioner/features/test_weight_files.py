"""The detectron2 extractor's files, as far as they can be tested without detectron2."""

import pickle
import shutil
import sys
from pathlib import Path

import pytest
import torch

from captioner.features.detectron import read_checkpoint
from captioner.features.regions import RegionEncoder
from captioner.features.settings import FeatureSettings, extractor_key, pinned
from captioner.features.weight_files import read_config
from synth.core.errors import UserError

SETTINGS = FeatureSettings(extractor="detectron2", config="config.yaml", weights="model.pth")


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "first"
    folder.mkdir()
    (folder / "base.yaml").write_text("MODEL: {RESNETS: {DEPTH: 50, NORM: BN}}")
    (folder / "config.yaml").write_text("\ufeff_BASE_: base.yaml\r\nMODEL: {RESNETS: {DEPTH: 101}}", encoding="utf-8")
    torch.save({"model": {"module.a": torch.ones(2)}}, folder / "model.pth")
    return folder


def test_a_config_lies_over_its_base(folder):
    assert read_config(folder / "config.yaml") == {"MODEL": {"RESNETS": {"DEPTH": 101, "NORM": "BN"}}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A: !!python/object/apply:len [[]]", "plain YAML"),
        ("_BASE_: absent.yaml", "absent.yaml"),
        ("_BASE_: config.yaml", "its own _BASE_"),
        ("", "not a detectron2 config"),
    ],
)
def test_bad_configs_are_refused(folder, text, message):
    (folder / "base.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        read_config(folder / "config.yaml")


@pytest.mark.parametrize("changed", ["model.pth", "base.yaml"])
def test_the_key_follows_the_files_content_and_not_their_place(folder, tmp_path, changed):
    before = pinned(SETTINGS, folder)
    moved = Path(shutil.move(folder, tmp_path / "second"))
    assert extractor_key(pinned(SETTINGS, moved)) == extractor_key(before)
    (moved / changed).write_text("VERSION: 2")
    assert extractor_key(pinned(SETTINGS, moved)) != extractor_key(before)
    with pytest.raises(UserError, match="not those that gave the features"):
        RegionEncoder(before).extractor(torch.device("cpu"), moved)


def test_missing_weights_are_named(tmp_path):
    with pytest.raises(UserError, match=r"absent\.pth"):
        pinned(FeatureSettings(extractor="detectron2", weights="absent.pth"), tmp_path)


def test_without_detectron2_the_message_offers_detr(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "detectron2.config", None)
    with pytest.raises(UserError, match="detr"):
        RegionEncoder(SETTINGS).extractor(torch.device("cpu"), folder)


def test_a_checkpoint_of_several_processes_is_read(folder):
    assert read_checkpoint(folder / "model.pth")["a"].tolist() == [1, 1]


@pytest.mark.filterwarnings("ignore:Detected pickle protocol")
@pytest.mark.parametrize("save", [torch.save, lambda value, path: path.write_bytes(pickle.dumps(value))])
def test_a_pickle_is_never_run(tmp_path, save):
    class Touches:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    save({"model": Touches()}, tmp_path / "model.pth")
    with pytest.raises(UserError, match="never runs a pickle"):
        read_checkpoint(tmp_path / "model.pth")
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize("name", ["model.pth", "model.safetensors"])
@pytest.mark.parametrize("length", [0, 3, 500])
def test_a_cut_checkpoint_is_refused(folder, name, length):
    (folder / name).write_bytes((folder / "model.pth").read_bytes()[:length])
    with pytest.raises(UserError, match="cut short"):
        read_checkpoint(folder / name)
