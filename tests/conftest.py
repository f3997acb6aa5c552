import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _no_real_user_folder(tmp_path_factory):
    """For what the session's fixtures teach and caption."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("user-data")))
        yield


@pytest.fixture(autouse=True)
def user_data(tmp_path_factory, monkeypatch):
    """Each test has its own user's index, and no model that another test left warm."""
    monkeypatch.setenv("XDG_DATA_HOME", str(folder := tmp_path_factory.mktemp("user-data")))
    if engines := sys.modules.get("captioner.engines.local"):
        engines._warm.clear()
    return folder / "psnoc"


@pytest.fixture
def gpu():
    import torch

    if not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    return torch.device("cuda", 0)


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "coco-sample").is_dir():
        pytest.skip("needs the real data in ../shared")
    return folder


@pytest.fixture(scope="session")
def drawn_data(tmp_path_factory):
    """120 drawn photos in COCO's layout, shared by all tests: copy them before changing anything."""
    from synth.demo.scenes import draw_dataset

    return draw_dataset(tmp_path_factory.mktemp("drawn"), photos=120)


@pytest.fixture
def workspace(drawn_data, tmp_path):
    """A fresh workspace on the drawn photos, with no pairs yet."""
    from synth.intake.creation import init_workspace

    folder = tmp_path / "workspace"
    folder.mkdir()
    return init_workspace(folder, drawn_data.coco, drawn_data.splits, drawn_data.novel, preset="demo")
