"""The app's jobs, in two lanes, so that a long training keeps nobody from teaching a name."""

import threading
from typing import Literal

from review_app import orders, session
from synth.core.errors import UserError
from synth.core.layering import as_assignments
from synth.jobs import records, running
from synth.jobs.records import Command, Job, Program

Lane = Literal["names", "training"]

# Where the app shows a command that was started in a terminal, unless that is the command's own name.
_PLACES = {
    "init": "data",
    "add": "kinds",
    "generate": "pairs",
    "features": "train",
    "eval": "train",
    "experiment": "train",
}

_starting = threading.RLock()


def listed(lane: Lane | None = None) -> list[Job]:
    """Latest first. An order that waits for the worker counts as running."""
    waiting = {order.id: orders.as_job(order) for order in orders.waiting()}  # first, so that none slips through
    found = {job.id: job for job in records.jobs_in(session.root())} | waiting
    return [job for _, job in sorted(found.items(), reverse=True) if lane in (None, _lane_of(job))]


def _lane_of(job: Job) -> Lane:
    return "names" if job.command.program == "worker" or job.name in ("teach", "caption") else "training"


def place_of(job: Job) -> str:
    return job.command.place or _PLACES.get(job.name, job.name)


def latest_id() -> str | None:
    return max((path.stem for path in session.root().glob(f"{records.FOLDER}/*.json")), default=None)


def is_busy(lane: Lane) -> bool:
    return any(job.state == "running" for job in listed(lane))


def require_free(lane: Lane) -> None:
    if is_busy(lane):
        raise UserError("A job is still running. Wait for it, or cancel it.")


def command(title: str, program: Program, *arguments: str, **options: object) -> Command:
    """With each option that has a value, and with what `synth review --set` gave."""
    flags = [f"--{name}={value}" for name, value in options.items() if value]
    settings = [f"--set={each}" for each in as_assignments(session.launch().overrides) if arguments[0] != "init"]
    return Command(program=program, arguments=(*arguments, *flags, *settings), title=title)


def start(*commands: Command, place: str) -> None:
    """`place` is where a page shows them: a section, perhaps with a part of it, as in "train/step2"."""
    with _starting:
        require_free("training")
        if not is_busy("names"):
            orders.end_worker()  # which leaves its memory to these commands
        running.start(session.root(), [each.model_copy(update={"place": place}) for each in commands])


def control(action: str, job_id: str) -> None:
    with _starting:
        if (job := next((each for each in listed() if each.id == job_id), None)) is None:
            raise UserError("That job is no longer listed.")
        if action == "cancel":
            orders.withdraw(job.id)
            running.cancel(session.root(), job)
        elif job.state != "running":
            if action == "resume" and job.command.program == "worker":
                orders.resubmit(job.command)
            elif action == "resume":
                require_free(_lane_of(job))
                running.resume(session.root(), job)
            for each in listed():
                if each.chain == job.chain:
                    records.remove(session.root(), each.id)
