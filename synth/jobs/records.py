"""What a job has written about itself."""

import json
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel

from synth.core.errors import Remedy

FOLDER = ".jobs"
SECONDS_TO_MISS_A_HEARTBEAT = 60  # a network disk may show a change that late

Program = Literal["synth", "captioner", "worker"]  # the last is the app's, which stays for the next job
State = Literal["running", "done", "failed", "cancelled", "died"]


class Command(BaseModel, frozen=True):
    program: Program
    arguments: tuple[str, ...]
    title: str | None = None  # without one, the command itself is shown
    place: str | None = None  # where in the app it was started, as SECTION or SECTION/PART


class Task(BaseModel):
    name: str
    done: int
    total: int
    seconds_left: float | None = None


class Job(BaseModel):
    id: str
    name: str  # of the command, such as "train"
    command: Command
    then: tuple[Command, ...] = ()  # each starts when the one before has ended well
    follows: str | None = None  # the id of its chain's first job, unless it is that one
    folder: str  # where it was started
    machine: str | None = None
    pid: int
    started: float
    updated: float
    state: State = "running"
    task: Task | None = None
    messages: list[tuple[str, str]] = []  # (note or warning, text)
    warnings_left_out: int = 0
    error: str | None = None
    remedies: dict[str, Remedy] = {}  # by the text of the message or error

    @property
    def chain(self) -> str:
        """Jobs that follow one another are cancelled together."""
        return self.follows or self.id

    @property
    def other_machine(self) -> str | None:
        return None if self.machine == socket.gethostname() else self.machine


def new_id() -> str:
    return f"{time.time_ns():020}"


def file_of(root: Path, job_id: str, suffix: Literal["json", "lock", "log", "cancel"]) -> Path:
    return root / FOLDER / f"{job_id}.{suffix}"


def jobs_in(root: Path) -> list[Job]:
    """Latest first."""
    found = []
    for path in sorted((root / FOLDER).glob("[0-9]*.json"), reverse=True):
        with suppress(OSError, ValueError):  # another process may be clearing it away
            job = _read(path)
            # Not every shared disk shows one machine's locks to another.
            beats = job.other_machine and time.time() - path.stat().st_mtime < SECONDS_TO_MISS_A_HEARTBEAT
            if job.state == "running" and not beats and not _is_alive(root, job.id):
                job = _read(path)  # it may have ended well just now
                if job.state == "running":
                    job.state = "cancelled" if file_of(root, job.chain, "cancel").exists() else "died"
            found.append(job)
    return found


def remove(root: Path, job_id: str) -> None:
    for path in (root / FOLDER).glob(f"{job_id}.*"):
        path.unlink(missing_ok=True)


def _read(path: Path) -> Job:
    """pydantic's own JSON cannot hold a file name that is not Unicode."""
    return Job.model_validate(json.loads(path.read_bytes())).model_copy(update={"id": path.stem})


def _is_alive(root: Path, job_id: str) -> bool:
    """The system frees a lock however its holder ends, whereas a process id may be given to another."""
    try:
        # The short wait keeps one reader from taking another's look for the job's own hold.
        with FileLock(file_of(root, job_id, "lock"), timeout=0.02, thread_local=False):
            return False
    except Timeout:
        return True
