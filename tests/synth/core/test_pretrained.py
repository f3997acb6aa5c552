import pytest
import torch
from transformers import AutoModel, ViTConfig, ViTModel

from synth.core.errors import UserError
from synth.core.pretrained import Pretrained, folder_version

pytestmark = pytest.mark.slow


@pytest.fixture
def folder(tmp_path):
    ViTModel(ViTConfig(num_hidden_layers=1, hidden_size=12, intermediate_size=12)).save_pretrained(tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", ["model.safetensors", "config.json"])
def test_a_cut_file_is_named_as_such(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-40])
    with pytest.raises(UserError, match=r"could not be loaded: its files are cut short.*change features\.model"):
        Pretrained(str(folder), "features.model").network(AutoModel)


def test_without_a_network_the_remedy_is_to_connect(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(UserError, match="not on this machine, and HF_HUB_OFFLINE is set"):
        Pretrained("nobody/nothing").network(AutoModel)


def test_too_little_memory_is_named_as_such(folder, monkeypatch):
    monkeypatch.setattr(ViTModel, "post_init", lambda _: torch.empty(2**60, dtype=torch.uint8, device="cpu"))
    with pytest.raises(UserError, match="too little memory"):
        Pretrained(str(folder)).network(AutoModel)


def test_a_models_name_is_not_taken_for_a_cause(tmp_path):
    (tmp_path / "offline-timeout").mkdir()
    with pytest.raises(UserError, match="Check its name"):
        Pretrained(str(tmp_path / "offline-timeout")).network(AutoModel)


def test_a_folders_version_follows_its_files_and_not_hidden_ones(folder):
    before = folder_version(folder)
    (folder / ".git").mkdir()
    (folder / ".DS_Store").touch()
    assert folder_version(folder) == before
    (folder / "config.json").write_text("{}")
    assert folder_version(folder) != before
