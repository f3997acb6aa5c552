"""Two torchrun launchers on loopback, as on two machines that share the workspace."""

import os
import socket
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
import torch
from safetensors.torch import load_file

from captioner.training.steps import train
from synth.core.layering import as_assignments

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")]
# Each process would draw its own dropout, and Adam or a high rate would magnify rounding errors.
SETTINGS = {"model": {"dropout": 0}, "train": {"optimizer": "sgd"}, "step1": {"iterations": 80, "rate": 0.001}}


def kill(node):
    """As a power cut does: the launcher and its worker at once."""
    with suppress(psutil.NoSuchProcess):
        for process in [launcher := psutil.Process(node.pid), *launcher.children(recursive=True)]:
            process.kill()
    node.wait()


@pytest.fixture
def start_node(trained, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    nodes = []

    def start(is_host):
        launcher = [sys.executable, "-m", "torch.distributed.run", "--nnodes", "2", "--max-restarts", "3"]
        rendezvous = ["--rdzv-backend", "c10d", "--rdzv-endpoint", f"127.0.0.1:{port}", "--local-addr", "127.0.0.1"]
        rendezvous += ["--rdzv-conf", f"is_host={is_host},keep_alive_interval=2"]
        command = ["captioner", "train", "step1", "--run", "two", "--device", "cpu"]
        command += [f"--set={each}" for each in as_assignments(SETTINGS)]
        environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
        environment["TORCH_DISABLE_SHARE_RDZV_TCP_STORE"] = "1"  # or the new node waits for an address that is not sent
        with (tmp_path / "log").open("a") as log:
            words = [*launcher, *rendezvous, "-m", "--", *command]
            nodes.append(subprocess.Popen(words, cwd=trained.root, env=environment, stdout=log, stderr=log))
        return nodes[-1]

    yield start
    for node in nodes:
        if node.poll() is None:
            kill(node)


def test_a_node_that_is_killed_and_started_again_joins_the_training_where_it_was_saved(trained, start_node, tmp_path):
    folder, log = trained.root / "runs/two/step1", tmp_path / "log"
    first, second = start_node(is_host=True), start_node(is_host=False)
    deadline = time.monotonic() + 300
    while not (folder / "unfinished/state.safetensors").is_file():
        assert first.poll() is second.poll() is None and time.monotonic() < deadline, log.read_text()
        time.sleep(0.01)
    kill(second)
    assert [node.wait(200) for node in (start_node(is_host=False), first)] == [0, 0], log.read_text()

    assert "has lost the others" in log.read_text()
    assert log.read_text().count("Resuming two:step1 after iteration") == 1
    alone = train(trained.overridden(SETTINGS), "step1", run="one", device="cpu")
    weights = [load_file(model / "model.safetensors") for model in (folder / "model", alone)]
    torch.testing.assert_close(*weights, rtol=1e-3, atol=1e-5)
