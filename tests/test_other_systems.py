"""What psnoc does on Windows and on Apple's GPU, seen through stand-ins for the calls that differ there."""

import os
import subprocess
import sys
from unittest.mock import Mock

import pytest
import torch

from captioner.metrics import java
from synth.core.hardware import to_device
from synth.review.serving import Launch, become_review_app


@pytest.mark.parametrize(("device", "waits"), [("mps", True), ("cpu", True), ("cuda", False)])
def test_only_cuda_copies_without_waiting(device, waits):
    to_device(tensor := Mock(), torch.device(device))
    tensor.to.assert_called_once_with(torch.device(device), non_blocking=not waits)


def test_windows_ends_java_without_process_groups(monkeypatch):
    monkeypatch.delattr(os, "killpg")
    monkeypatch.setattr(subprocess, "run", run := Mock())
    monkeypatch.setattr(sys, "platform", "win32")
    java._end_with_children(worker := Mock(pid=41))
    assert run.call_args.args == (["taskkill", "/F", "/T", "/PID", "41"],)
    worker.wait.assert_called_once()


def test_windows_waits_for_the_app_and_keeps_a_path_with_spaces_whole(monkeypatch):
    monkeypatch.delattr(os, "execv")
    monkeypatch.setattr(subprocess, "call", call := Mock(return_value=3))
    monkeypatch.setattr(sys, "platform", "win32")
    launch = Launch("C:\\My photos", {}, None, "127.0.0.1", 8501, False)
    with pytest.raises(SystemExit, match="3"):
        become_review_app(launch)
    assert Launch.from_json(call.call_args.args[0][-1]) == launch
