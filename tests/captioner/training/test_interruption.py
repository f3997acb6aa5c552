"""Real processes: killed ones, rival ones, and several under torchrun."""

import json
import shutil
import signal
import subprocess
import sys

import pytest
import torch
from filelock import FileLock
from safetensors.torch import load_file

from captioner.training.evaluation import evaluate
from captioner.training.steps import train
from synth.core.errors import UserError

pytestmark = pytest.mark.slow

# Each child is forked after the imports, and dies by SIGKILL at its next rename or update, whichever the plan names.
KILLER = """
import itertools, os, pathlib, signal, sys
import torch._dynamo
from captioner.training import loop
from captioner.training.steps import train
from synth.words.tokens import caption_words
from synth.workspace import Workspace

caption_words("warm")

def die_at(owner, name, matches, count):
    original, calls = getattr(owner, name), itertools.count(1)
    def fatal(*args):
        if matches(*args) and next(calls) == count:
            os.kill(os.getpid(), signal.SIGKILL)
        return original(*args)
    setattr(owner, name, fatal)

for plan in sys.argv[1:]:
    target, count = plan.split(":")
    if (child := os.fork()) == 0:
        if target == "update":
            die_at(loop, "update", lambda *_: True, int(count))
        else:
            die_at(pathlib.Path, "replace", lambda _, new: target in new.name, int(count))
        train(Workspace.open(), run="killed", start_from="default:step1", device="cpu")
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


def weights(workspace, run, step):
    return load_file(workspace.root / "runs" / run / step / "model/model.safetensors")


def test_a_run_killed_at_any_point_resumes_to_the_same_weights(trained):
    plans = [
        "update:7",  # between two saves of step II
        "state:1",  # while the state is written
        "iteration-:1",  # while a checkpoint is written
        "model.json:1",  # between the model's two files
        "update:6",  # inside step III's first round
        "pseudo-labels-2:1",
        "update:4",  # inside its second round
        "record.json:1",
    ]
    killer = subprocess.run([sys.executable, "-c", KILLER, *plans], cwd=trained.root, capture_output=True, text=True)
    assert killer.stdout.split() == [str(-signal.SIGKILL)] * len(plans), killer.stderr
    assert "Resuming killed:step3-sol2 after iteration 4" in killer.stderr

    train(trained, run="killed", start_from="default:step1", device="cpu")
    for step in ("step2", "step3-sol2"):
        torch.testing.assert_close(weights(trained, "killed", step), weights(trained, "default", step), rtol=0, atol=0)
    assert not list(trained.root.glob("runs/killed/*/unfinished"))


def test_a_second_trainer_is_refused(trained):
    with FileLock(trained.root / "runs/default/.lock"), pytest.raises(UserError, match="trained by another process"):
        train(trained, "step3", restart=True)


def test_two_processes_give_the_update_of_one_and_finish_every_step(trained, overridden, torchrun):
    shutil.rmtree(trained.root / "features")
    # Each process draws its own dropout, and an odd batch does not split evenly.
    flags = ["--set", "model.dropout=0", "--set", "train.optimizer=sgd", "--set", "step1.batch=15"]
    torchrun(trained, "train", "all", "--run", "two", *flags)
    alone = overridden(trained, model={"dropout": 0}, train={"optimizer": "sgd"}, step1={"batch": 15})
    for step in ("step1", "step2"):
        train(alone, step, run="one", device="cpu")
        torch.testing.assert_close(weights(trained, "two", step), weights(trained, "one", step), rtol=1e-3, atol=1e-5)

    together = json.loads(torchrun(trained, "eval", "--run", "two", "--json", "--no-java").stdout)
    assert together["step"] == "step3-sol2"
    assert together == evaluate(trained, run="two", device="cpu", java=False)
