"""The worker's jobs, as the pages for names and captions follow them."""

import time

from review_app import jobs, orders, payloads
from review_app.request import Payload
from synth.core.errors import UserError
from synth.jobs.records import Job

SECONDS_TO_SHOW_AN_OUTCOME = 300


def lessons() -> list[Job]:
    """Those that wait or are being taught, the latest first."""
    running = (job for job in jobs.listed("names") if job.state == "running" and job.command.program == "worker")
    return [job for job in running if job.name in orders.LESSONS]


def require_all_taught() -> None:
    if lessons():
        raise UserError("It is still learning. Try again in a moment.")


def shown_jobs(*sections: str) -> list[Payload]:
    """With the lessons. Each name and photo has a section, so that a lesson does not take another's warning away."""
    places = (job.command.place or "" for job in jobs.listed("names") if job.name in orders.LESSONS)
    return payloads.jobs("names", *sections, *places)


def outcome(shown: list[Payload], *works: str) -> Payload | None:
    """What the latest of such jobs came to, if it has just ended well."""
    done = (job for job in shown if job["name"] in works and job["state"] == "done" and job["notes"])
    latest = max(done, key=lambda job: job["updated"], default=None)
    if latest and time.time() - latest["updated"] < SECONDS_TO_SHOW_AN_OUTCOME:
        return {"job": latest["id"], **latest["notes"][-1]}
    return None
