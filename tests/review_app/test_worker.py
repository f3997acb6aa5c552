"""The life of the real worker process. No lesson here gets as far as a model; test_names_to_sidecars.py has those."""

import time

import psutil
import pytest
from filelock import FileLock
from PIL import Image

from review_app import jobs, orders, payloads, session
from synth.jobs.records import Command

pytestmark = pytest.mark.slow

WITHOUT_PHOTOS = {"name": "Mochi", "photos": []}


@pytest.fixture(autouse=True)
def worker(app_root):
    session.begin()
    yield
    orders._worker.kill()
    orders._worker.wait()


def ended(count=1):
    while len(found := jobs.listed()) < count or any(job.state == "running" for job in found):
        orders.attend()  # as each answer to a page does
        time.sleep(0.05)
    return found


def test_one_worker_outlives_failures_until_a_command_needs_its_memory():
    orders.submit("teach", "Refused", "teach", **WITHOUT_PHOTOS)
    orders.submit("teach", "Crashing", "caption", **WITHOUT_PHOTOS, no_such_argument=1)
    orders.submit("teach", "Refused again", "teach", **WITHOUT_PHOTOS)
    while [job.command.title for job in ended()] != ["Refused again", "Crashing"]:  # it replaces the first one
        time.sleep(0.05)
    assert {(job.state, job.pid) for job in ended()} == {("failed", orders._worker.pid)}
    again, crashing = payloads.jobs("names", "teach", "caption")
    assert "'Mochi' has not been taught" in again["error"]["text"] and "Traceback" not in again["log"]
    assert "no_such_argument" in crashing["error"]["text"] and "Traceback" in crashing["log"]

    jobs.start(Command(program="synth", arguments=("generate",)), place="pairs")
    assert orders._worker.poll() == 0 and ended(3)[0].name == "generate"


def test_a_job_can_be_cancelled_or_die_and_is_resumed_by_a_new_worker(app_root):
    Image.new("RGB", (64, 64)).save(photo := app_root / "a.png")
    with FileLock(app_root / "taught-from" / ".lock"):  # holds the lesson up
        orders.submit("teach", "Teach Mochi", "teach", name="Mochi", photos=[photo])
        [first] = jobs.listed("names")
        orders.submit("teach", "Withdrawn", "teach", **WITHOUT_PHOTOS)
        orders.submit("teach", "Queued", "elsewhere", **WITHOUT_PHOTOS)
        for job in jobs.listed()[1:]:
            jobs.control("cancel", job.id)
        assert [(job.command.title, job.state) for job in ended(2)] == [
            ("Queued", "failed"),
            ("Teach Mochi", "cancelled"),
        ]
        jobs.control("dismiss", jobs.listed()[0].id)
        jobs.control("resume", first.id)
        while orders.waiting():
            time.sleep(0.05)
        [second] = jobs.listed("names")
        assert (second.state, second.command) == ("running", first.command) and second.pid != first.pid
        psutil.Process(second.pid).kill()
        assert [job.state for job in ended()] == ["died"]
    orders.submit("teach", "Refused", "elsewhere", **WITHOUT_PHOTOS)
    assert [job.state for job in ended(2)] == ["failed", "died"]
