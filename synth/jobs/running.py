"""Starting, cancelling and resuming jobs."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, Self

from pydantic import BaseModel

from synth.core.errors import UserError
from synth.jobs.records import FOLDER, Command, Job, file_of, new_id, remove

ORDER_VARIABLE = "PSNOC_JOB"
RESTARTED_AT = "--restarted-at"
LOG_TAIL = 4000  # bytes
SECONDS_TO_START = 60


class Order(BaseModel):
    """What a process is told of the job that it is to do."""

    id: str
    root: str
    commands: list[Command]  # its own, and those to follow
    follows: str | None = None

    @classmethod
    def new(cls, root: Path, commands: Sequence[Command], follows: str | None = None) -> Self:
        return cls(id=new_id(), root=str(root), commands=list(commands), follows=follows)

    def to_json(self) -> str:
        return json.dumps(self.model_dump())  # pydantic's own JSON cannot hold a file name that is not Unicode

    def open_log(self) -> BinaryIO:
        Path(self.root, FOLDER).mkdir(parents=True, exist_ok=True)
        return file_of(Path(self.root), self.id, "log").open("ab")


def start(root: Path, commands: Sequence[Command], folder: str | None = None, follows: str | None = None) -> None:
    """Run them one after another. Returns once the first has a record."""
    order, first = Order.new(root, commands, follows), commands[0]
    process = spawn(order, [first.program, *first.arguments], folder)
    wait_for_record(order, process)
    threading.Thread(target=process.wait, daemon=True).start()


def spawn(
    order: Order, module: Sequence[str], folder: str | None = None, stdin: int = subprocess.DEVNULL
) -> subprocess.Popen[bytes]:
    """Run a module with its arguments, where Ctrl+C on the app does not reach it."""
    told = {"PSNOC_WORKSPACE": order.root, ORDER_VARIABLE: order.to_json(), "PYTHONIOENCODING": "utf-8"}
    flags = 0
    if sys.platform == "win32":  # which has no sessions, and sends Ctrl+C to all that share a console
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    with order.open_log() as log:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", *module],
            bufsize=0,
            cwd=folder or order.root,
            env=os.environ | told,
            stdin=stdin,
            stdout=log,
            stderr=log,
            start_new_session=True,
            creationflags=flags,
        )


def wait_for_record(order: Order, process: subprocess.Popen[bytes]) -> None:
    record, since = file_of(root := Path(order.root), order.id, "json"), time.monotonic()
    while process.poll() is None and not record.exists() and time.monotonic() - since < SECONDS_TO_START:
        time.sleep(0.02)
    if process.poll() is not None and not record.exists():
        reason = log_of(root, order.id).rpartition("Error: ")[2].strip()
        remove(root, order.id)
        raise UserError(reason or "The job ended without a word. Try again.")


def cancel(root: Path, job: Job) -> None:
    """The job sees the file and stops itself. Its process id may belong to another machine, or by now to another."""
    if job.state == "running" or job.then:  # the next of its chain may have begun just now
        file_of(root, job.chain, "cancel").touch()


def resume(root: Path, job: Job) -> None:
    arguments = job.command.arguments
    if "--restart" in arguments and not any(each.startswith(RESTARTED_AT) for each in arguments):
        arguments += (f"{RESTARTED_AT}={job.started}",)  # so that what it has saved since then is kept
    start(root, [job.command.model_copy(update={"arguments": arguments}), *job.then], job.folder)


def log_of(root: Path, job_id: str) -> str:
    """The end of what it printed. A job from a terminal printed there."""
    path = file_of(root, job_id, "log")
    return path.read_bytes()[-LOG_TAIL:].decode(errors="replace") if path.is_file() else ""
