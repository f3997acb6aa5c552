"""The life of the real worker process. No lesson here gets as far as a model; test_whole_job.py has those."""

import time

import psutil
import pytest
from filelock import FileLock
from PIL import Image

from review_app import jobs, payloads, session
from synth.jobs.records import Command

pytestmark = pytest.mark.slow

WITHOUT_PHOTOS = {"name": "Mochi", "photos": []}


@pytest.fixture(autouse=True)
def worker(app_root):
    session.begin()
    yield
    jobs._worker.kill()
    jobs._worker.wait()


def ended(count=1):
    while len(found := jobs.listed()) < count or any(job.state == "running" for job in found):
        time.sleep(0.05)
    return found


def test_one_worker_outlives_failures_until_a_command_needs_its_memory():
    jobs.submit("Refused", WITHOUT_PHOTOS, place="teach")
    jobs.submit("Crashing", WITHOUT_PHOTOS | {"no_such_argument": 1}, place="caption")
    jobs.submit("Refused again", WITHOUT_PHOTOS, place="teach")
    assert {(job.state, job.pid) for job in ended(3)} == {("failed", jobs._worker.pid)}
    again, crashing = payloads.jobs("names", "teach", "caption")
    assert "'Mochi' has not been taught" in again["error"]["text"] and "Traceback" not in again["log"]
    assert "no_such_argument" in crashing["error"]["text"] and "Traceback" in crashing["log"]

    jobs.start(Command(program="synth", arguments=("generate",)), place="pairs")
    assert jobs._worker.poll() == 0 and ended(4)[0].name == "generate"


def test_a_job_can_be_cancelled_or_die_and_is_resumed_by_a_new_worker(app_root):
    Image.new("RGB", (64, 64)).save(photo := app_root / "a.png")
    with FileLock(app_root / "taught" / ".lock"):  # holds the lesson up
        jobs.submit("Teach Mochi", {"name": "Mochi", "photos": [photo]}, place="teach")
        [first] = jobs.listed("names")
        jobs.control("cancel", first.id)
        assert [job.state for job in ended()] == ["cancelled"]
        jobs.control("resume", first.id)
        [second] = jobs.listed("names")
        assert (second.state, second.command) == ("running", first.command) and second.pid != first.pid
        psutil.Process(second.pid).kill()
        assert [job.state for job in ended()] == ["died"]
    jobs.submit("Refused", WITHOUT_PHOTOS, place="teach")
    assert [job.state for job in ended(2)] == ["failed", "died"]
