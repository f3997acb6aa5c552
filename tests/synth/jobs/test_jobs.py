import json
import os
import signal
import subprocess
import sys
import time
from unittest.mock import Mock

import pytest
from click.testing import CliRunner
from filelock import FileLock

from synth.cli import main
from synth.core import events
from synth.core.errors import UserError
from synth.core.layering import as_assignments, parse_assignments
from synth.jobs import recording, running
from synth.jobs.records import Command, file_of, jobs_in


def synth(*arguments):
    return Command(program="synth", arguments=arguments)


def ended(root, count):
    while len(jobs := jobs_in(root)) < count or any(job.state == "running" for job in jobs):
        time.sleep(0.1)
    return jobs


def test_a_job_tells_its_progress_and_how_it_ended(tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "SECONDS_BETWEEN_SAVES", -1)
    with pytest.raises(KeyboardInterrupt), recording.as_job(tmp_path, "train", synth("caf\udce9.jpg")):
        events.warn("Mind this.")
        with events.progress("Painting", 10, done=2) as advance:
            advance(4)
            [job] = jobs_in(tmp_path)
            assert (job.state, job.task.done, job.task.total, job.messages) == (
                "running",
                6,
                10,
                [("warning", "Mind this.")],
            )
            assert job.task.seconds_left > 0
            raise KeyboardInterrupt
    assert [(job.state, job.command) for job in jobs_in(tmp_path)] == [("cancelled", synth("caf\udce9.jpg"))]


@pytest.mark.slow
def test_only_long_commands_are_jobs_and_old_ones_are_cleared_away(workspace, monkeypatch):
    monkeypatch.setattr(recording, "JOBS_KEPT", 1)
    for arguments in (["list"], *(["generate", "--novel", name] for name in "abc")):
        CliRunner().invoke(main, ["--workspace", str(workspace.root), *arguments])
    jobs = jobs_in(workspace.root)
    assert [(job.state, job.command.arguments[-1]) for job in jobs] == [("failed", "c"), ("failed", "b")]
    assert "'c' is not a novel object" in jobs[0].error


@pytest.mark.slow
def test_a_chain_stops_at_a_failure_and_a_command_that_cannot_start_says_why(workspace):
    making = synth("generate", "--k=1", "--recipe=paper", "--workers=1")
    running.start(workspace.root, [making, synth("generate", "--novel=nope"), making])
    assert [(job.state, len(job.then)) for job in ended(workspace.root, 2)] == [("failed", 1), ("done", 2)]
    with pytest.raises(UserError, match="Invalid value for '--k'"):
        running.start(workspace.root, [synth("generate", "--k=many")])


def test_overrides_reach_a_job_as_they_were_given():
    overrides = {
        "preset": "demo",
        "vlm": {"model": 'a "b" = é😀', "layers": [1, 2]},
        "train": {"rate": 1e-5, "on": True},
    }
    assert parse_assignments(as_assignments(overrides)) == overrides


WAITING_JOB = """
import pathlib, socket, sys
from synth.jobs import recording, records
socket.gethostname = lambda: "far-away"
with recording.as_job(pathlib.Path(sys.argv[1]), "train", records.Command(program="synth", arguments=())):
    print(flush=True)
    sys.stdin.read()
"""


@pytest.mark.slow
def test_a_job_of_another_machine_shows_as_running_without_its_lock_and_stops_itself(tmp_path):
    command = [sys.executable, "-c", WAITING_JOB, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as far:
        far.stdout.readline()
        [job] = jobs_in(tmp_path)
        file_of(tmp_path, job.id, "lock").unlink()  # as on a disk that does not share locks
        os.utime(record := file_of(tmp_path, job.id, "json"), (0, 0))
        while not record.stat().st_mtime:
            time.sleep(0.05)
        assert [(job.state, job.other_machine) for job in jobs_in(tmp_path)] == [("running", "far-away")]
        running.cancel(tmp_path, job)
        assert far.wait() == -signal.SIGTERM
    os.utime(record, (0, 0))
    assert [job.state for job in jobs_in(tmp_path)] == ["cancelled"]


@pytest.mark.parametrize("machine", ["far-away", None])
def test_cancel_never_signals_the_process_that_has_the_jobs_id_here(tmp_path, machine):
    with recording.as_job(tmp_path, "train", synth()):
        [job] = jobs_in(tmp_path)
    assert job.other_machine is None
    with subprocess.Popen([sys.executable, "-S", "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        record = job.model_dump() | {"pid": bystander.pid, "machine": machine}
        file_of(tmp_path, job.id, "json").write_text(json.dumps(record))
        with FileLock(file_of(tmp_path, job.id, "lock")):
            [job] = jobs_in(tmp_path)
            running.cancel(tmp_path, job)
        bystander.communicate(b"\n")
    assert (job.state, bystander.returncode) == ("running", 0)


def test_on_windows_a_job_shares_no_console_with_the_app(tmp_path, monkeypatch):
    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0x200, raising=False)
    monkeypatch.setattr(subprocess, "CREATE_NO_WINDOW", 0x8000000, raising=False)
    monkeypatch.setattr(subprocess, "Popen", popen := Mock())
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(UserError, match="without a word"):
        running.start(tmp_path, [synth("generate")])
    assert popen.call_args.kwargs["creationflags"] == 0x8000200


@pytest.mark.slow
def test_cancelling_a_job_that_has_just_ended_stops_the_next_of_its_chain(workspace):
    order = running.Order.new(workspace.root, [synth("init"), synth("generate", "--k=400", "--workers=1")])
    with recording.as_ordered(order, "init"):
        pass
    running.cancel(workspace.root, jobs_in(workspace.root)[1])
    assert [(job.name, job.state) for job in ended(workspace.root, 2)] == [("generate", "cancelled"), ("init", "done")]
