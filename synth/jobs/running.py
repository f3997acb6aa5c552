"""Starting, cancelling and resuming jobs. Each is one of the ordinary commands, in a process of its own."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from synth.core.errors import UserError
from synth.jobs.records import FOLDER, Command, Job, file_of, new_id, remove

ORDER_VARIABLE = "PSNOC_JOB"
LOG_TAIL = 4000  # bytes


class Order(BaseModel):
    """What a process is told of the job that it is to be."""

    id: str
    root: str
    commands: list[Command]  # its own, and those to follow


def start(root: Path, commands: Sequence[Command], folder: str | None = None) -> str:
    """Run them one after another. Returns the first one's id, once it has a record."""
    order, first = Order(id=new_id(), root=str(root), commands=list(commands)), commands[0]
    (root / FOLDER).mkdir(parents=True, exist_ok=True)
    creation_flags = 0
    if sys.platform == "win32":  # which has no sessions, and sends Ctrl+C to all that share a console
        creation_flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    with file_of(root, order.id, "log").open("wb") as log:
        process = subprocess.Popen(
            _words(first),
            cwd=folder or root,
            env=_environment(root) | {ORDER_VARIABLE: json.dumps(order.model_dump())},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,  # so that Ctrl+C on the app leaves it running
            creationflags=creation_flags,
        )
    record = file_of(root, order.id, "json")
    while process.poll() is None and not record.exists():
        time.sleep(0.05)
    if not record.exists():
        reason = _last_error(log_of(root, order.id))
        remove(root, order.id)
        raise UserError(reason)
    threading.Thread(target=process.wait, daemon=True).start()
    return order.id


def answer_of(root: Path, command: Command) -> str:
    """Run a quick command to its end, and return what it printed."""
    done = subprocess.run(_words(command), cwd=root, env=_environment(root), capture_output=True, encoding="utf-8")
    if done.returncode:
        raise UserError(_last_error(done.stderr))
    return done.stdout


def cancel(root: Path, job: Job) -> None:
    """The job sees the file and stops itself. Its process id may belong to another machine, or by now to another."""
    if job.state == "running":
        file_of(root, job.id, "cancel").touch()


def resume(root: Path, job: Job) -> None:
    arguments = tuple(each for each in job.command.arguments if each != "--restart")  # it would drop the saves
    start(root, [job.command.model_copy(update={"arguments": arguments}), *job.then], job.folder)
    remove(root, job.id)


def log_of(root: Path, job_id: str) -> str:
    """The end of what it printed. A job from a terminal printed there."""
    path = file_of(root, job_id, "log")
    return path.read_bytes()[-LOG_TAIL:].decode(errors="replace") if path.is_file() else ""


def _words(command: Command) -> list[str]:
    return [sys.executable, "-P", "-m", command.program, *command.arguments]


def _environment(root: Path) -> dict[str, str]:
    return {**os.environ, "PSNOC_WORKSPACE": str(root), "PYTHONIOENCODING": "utf-8"}


def _last_error(printed: str) -> str:
    return printed.rpartition("Error: ")[2].strip() or "The command ended without a word."
