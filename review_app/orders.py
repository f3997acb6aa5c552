"""What the worker has yet to do. An order waits in a file, so it outlives a cancelled job and a stopped app."""

import json
import socket
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from review_app import session
from synth.core.atomic import write_bytes
from synth.core.errors import UserError
from synth.jobs import records, running
from synth.jobs.records import Command, Job
from synth.jobs.running import Order

Work = Literal["teach", "answer", "update", "write", "pack", "caption"]

FOLDER = f"{records.FOLDER}/waiting"
LESSONS = ("teach", "answer")
# Captions are brought up to date once all is taught, and exported once they are up to date. New ones may take hours.
_RANKS = {"teach": 0, "answer": 0, "update": 1, "write": 2, "pack": 2, "caption": 3}

_starting = threading.RLock()
_worker: subprocess.Popen[bytes] | None = None


def submit(work: Work, title: str, place: str, **request: object) -> None:
    """`request` holds the arguments of that function of the worker's. `place` is where a page shows the job."""
    resubmit(Command(program="worker", arguments=(work, json.dumps(request, default=str)), title=title, place=place))


def resubmit(command: Command) -> None:
    with _starting:
        order = Order.new(session.root(), [command])
        for other in waiting():
            if supersedes(order, other):
                withdraw(other.id)
        file(order)
        attend()
        if _worker and _worker.stdin:
            with suppress(BrokenPipeError):  # it has ended just now, and the next `attend` starts another
                _worker.stdin.write(b"\n")


def attend() -> None:
    """Start the worker if an order waits for one."""
    global _worker
    with _starting:
        if (_worker is None or _worker.poll() is not None) and (orders := waiting()):
            _worker = running.spawn(orders[0], ["review_app.worker", session.launch().to_json()], stdin=subprocess.PIPE)
            try:
                running.wait_for_record(orders[0], _worker)
            except UserError:
                withdraw(orders[0].id)  # or it would be started again and again
                raise


def end_worker() -> None:
    with _starting:
        if _worker and _worker.poll() is None:
            _worker.communicate()


def waiting() -> list[Order]:
    """The next one first."""
    found = []
    for path in session.root().glob(f"{FOLDER}/[0-9]*.json"):
        with suppress(OSError, ValueError):  # the worker may be taking it
            found.append(Order.model_validate(json.loads(path.read_bytes()) | {"root": str(session.root())}))
    return sorted(found, key=rank)


def rank(order: Order) -> tuple[int, int]:
    """Lessons are taught in turn. Of other work the latest comes first, since that is what the user looks at."""
    work, placed = order.commands[0].arguments[0], int(order.follows or order.id)
    return _RANKS[work], placed if work in LESSONS else -placed


def supersedes(order: Order, other: Order) -> bool:
    """One pass over a folder does all that an earlier one has left."""
    (work, request), (other_work, other_request) = (parts(each.commands[0]) for each in (order, other))
    return work == other_work and work in ("update", "caption") and request["folder"] == other_request["folder"]


def parts(command: Command) -> tuple[str, dict[str, Any]]:
    """The work, and its request."""
    work, request = command.arguments
    return work, json.loads(request)


def file(order: Order) -> None:
    write_bytes(_path(order.id), order.to_json().encode())


def withdraw(order_id: str) -> None:
    _path(order_id).unlink(missing_ok=True)


def as_job(order: Order) -> Job:
    """How it is listed until the worker takes it."""
    [command], placed = order.commands, int(order.id) / 1e9
    return Job(
        id=order.id,
        name=command.arguments[0],
        command=command,
        follows=order.follows,
        folder=order.root,
        machine=socket.gethostname(),
        pid=0,
        started=placed,
        updated=placed,
        messages=[("note", "Waiting for its turn…")],
    )


def _path(order_id: str) -> Path:
    return session.root() / FOLDER / f"{order_id}.json"
