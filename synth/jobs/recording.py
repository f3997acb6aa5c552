"""A command's own side of being a job."""

import json
import os
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock

from synth.core import events
from synth.core.atomic import write_bytes
from synth.core.errors import UserError
from synth.jobs import running
from synth.jobs.records import Command, Job, Task, file_of, jobs_in, remove

JOBS_KEPT = 30
NOTES_KEPT = 40  # the latest
WARNINGS_KEPT = 200  # the first
SECONDS_BETWEEN_SAVES = 0.5
SECONDS_BETWEEN_HEARTBEATS = 0.25


class _Recorder:
    def __init__(self, root: Path, job: Job) -> None:
        self._root, self.job = root, job
        self._tasks: dict[str, tuple[events.Event, float]] = {}  # the start of each that is open, and its time

    def hear(self, event: events.Event) -> None:
        job, now = self.job, time.time()
        if event.kind in ("note", "warning"):
            self._keep(event)
        elif event.kind == "end":
            self._tasks.pop(event.text, None)
            job.task = None
        else:
            first, since = self._tasks.setdefault(event.text, (event, now))
            gained = event.done - first.done
            left = (now - since) * max(0, event.total - event.done) / gained if gained else None
            job.task = Task(name=event.text, done=event.done, total=event.total, seconds_left=left)
        if event.kind != "advance" or now - job.updated > SECONDS_BETWEEN_SAVES:
            self.save()

    def _keep(self, event: events.Event) -> None:
        job = self.job
        alike = [message for message in job.messages if message[0] == event.kind]
        if event.kind == "warning" and len(alike) == WARNINGS_KEPT:
            job.warnings_left_out += 1
            return
        if event.kind == "note" and len(alike) == NOTES_KEPT:
            job.messages.remove(alike[0])
        job.messages.append((event.kind, event.text))
        if event.remedy:
            job.remedies[event.text] = event.remedy

    def save(self) -> None:
        self.job.updated = time.time()
        with suppress(OSError):  # on a full disk, the work itself will say so
            write_bytes(file_of(self._root, self.job.id, "json"), json.dumps(self.job.model_dump()).encode())


@contextmanager
def _heartbeat(root: Path, job: Job) -> Iterator[None]:
    """Show other machines that the job lives, and stop it once it has been cancelled."""
    ended = threading.Event()

    def beat() -> None:
        while not ended.is_set():
            with suppress(OSError):
                if file_of(root, job.chain, "cancel").exists():
                    return os.kill(os.getpid(), signal.SIGTERM)
                os.utime(file_of(root, job.id, "json"))
            ended.wait(SECONDS_BETWEEN_HEARTBEATS)

    (thread := threading.Thread(target=beat, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def as_job(root: Path | None, name: str, command: Command) -> AbstractContextManager[None]:
    """Keep a record of the block in the workspace `root`, or wherever the process that started this one wants it."""
    if ordered := os.environ.pop(running.ORDER_VARIABLE, None):
        return as_ordered(running.Order.model_validate(json.loads(ordered)), name)
    if root and os.environ.get("RANK", "0") == "0":
        return as_ordered(running.Order.new(root, [command]), name)
    return nullcontext()


@contextmanager
def as_ordered(order: running.Order, name: str) -> Iterator[None]:
    root, (command, *then), now = Path(order.root), order.commands, time.time()
    job = Job(
        id=order.id,
        name=name,
        command=command,
        then=tuple(then),
        follows=order.follows,
        folder=str(Path.cwd()),
        machine=socket.gethostname(),
        pid=os.getpid(),
        started=now,
        updated=now,
    )
    recorder = _Recorder(root, job)
    with ExitStack() as stack:
        with suppress(OSError):  # a workspace may be read-only
            stack.enter_context(FileLock(file_of(root, job.id, "lock")))
            for old in jobs_in(root)[JOBS_KEPT:]:
                if old.state != "running":
                    remove(root, old.id)
        stack.callback(recorder.save)
        stack.enter_context(events.mirroring(recorder.hear))
        recorder.save()
        try:
            with _heartbeat(root, job):
                yield
            if then:
                running.start(root, then, follows=job.chain)
        except KeyboardInterrupt:
            job.state = "cancelled"
            raise
        except Exception as error:
            job.state, job.error = "failed", None if hasattr(error, "exit_code") else str(error) or repr(error)
            if isinstance(error, UserError) and error.remedy:
                job.remedies[str(error)] = error.remedy
            raise
        job.state = "done"
