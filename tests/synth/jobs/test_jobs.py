import time

import pytest
from click.testing import CliRunner

from synth.cli import main
from synth.core import events
from synth.core.errors import UserError
from synth.core.layering import as_assignments, parse_assignments
from synth.jobs import recording, running
from synth.jobs.records import Command, jobs_in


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


def test_only_long_commands_are_jobs_and_old_ones_are_cleared_away(workspace, monkeypatch):
    monkeypatch.setattr(recording, "JOBS_KEPT", 1)
    for arguments in (["list"], *(["generate", "--novel", name] for name in "abc")):
        CliRunner().invoke(main, ["--workspace", str(workspace.root), *arguments])
    jobs = jobs_in(workspace.root)
    assert [(job.state, job.command.arguments[-1]) for job in jobs] == [("failed", "c"), ("failed", "b")]
    assert "'c' is not a novel object" in jobs[0].error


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
