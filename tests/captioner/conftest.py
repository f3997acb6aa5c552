import os
import shutil
import subprocess
import sys

import pytest
import torch

from captioner.families.updown.network import UpDown
from captioner.families.updown.settings import ModelSettings
from captioner.features.encoder import RegionBatch
from synth.workspace import Workspace

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"))]

# Real pretrained features at a small size, and a model that trains in a second.
QUICK_SETTINGS = """
[features]
size = 56
grid = 2
[vectors]
width = 24
[model]
hidden = 32
attention = 16
[train]
save_every = 4
precision = "fp32"
[step1]
iterations = 30
batch = 16
validations = 2
rate = 0.02
[step2]
iterations = 12
batch = 16
[step3]
rounds = 2
iterations = 6
batch = 8
samples = 3
"""


@pytest.fixture(params=DEVICES)
def device(request):
    return torch.device(request.param)


@pytest.fixture(scope="session")
def tiny_network():
    """Makes a random network with sharp choices, and photos with different numbers of regions."""

    def make(words=12, photos=4, seed=0, sharpness=3):
        torch.manual_seed(seed)
        network = UpDown(ModelSettings(hidden=10, attention=6), 7, torch.randn(words, 5))
        with torch.no_grad():
            for parameter in network.parameters():
                parameter *= sharpness
        mask = torch.arange(5) < torch.randint(1, 6, (photos, 1))
        return network, RegionBatch(torch.randn(photos, 5, 7).half(), mask)

    return make


@pytest.fixture(scope="session")
def quick_workspace():
    """Makes a workspace with pairs and quick settings on drawn data."""
    from synth.generation.generate import generate
    from synth.intake.creation import init_workspace

    def make(folder, data, recipe="paper"):
        folder.mkdir()
        init_workspace(folder, data.coco, data.splits, data.novel, preset="demo")
        with (folder / "psnoc.toml").open("a") as file:
            file.write(QUICK_SETTINGS)
        workspace = Workspace.open(folder)
        generate(workspace, k=8, recipe=recipe, workers=1)
        return workspace

    return make


@pytest.fixture(scope="session")
def trained_once(quick_workspace, drawn_data, tmp_path_factory):
    from captioner.training.steps import train

    workspace = quick_workspace(tmp_path_factory.mktemp("trained") / "workspace", drawn_data)
    train(workspace, device="cpu")
    return workspace


@pytest.fixture
def trained(trained_once, tmp_path):
    """A moved copy of a workspace whose default run has all three steps."""
    return Workspace.open(shutil.copytree(trained_once.root, tmp_path / "moved"))


@pytest.fixture(scope="session")
def overridden():
    return lambda workspace, **tables: workspace.overridden(tables)


@pytest.fixture
def torchrun():
    """Runs a `captioner` command in two processes."""
    if sys.platform != "linux":
        pytest.skip("names Linux's loopback interface")

    def run(workspace, *arguments):
        launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--local-addr", "127.0.0.1"]
        rendezvous = ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0"]
        # Without "--", torchrun takes --run for an abbreviation of its own --run-path.
        command = [*launcher, *rendezvous, "-m", "--", "captioner", *arguments, "--device", "cpu"]
        environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
        result = subprocess.run(
            command, cwd=workspace.root, env=environment, capture_output=True, text=True, timeout=600
        )
        assert result.returncode == 0, result.stderr
        return result

    return run
