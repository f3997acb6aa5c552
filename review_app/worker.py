"""The process that teaches and captions for the app. It outlives each job, so that the models stay loaded."""

import json
import os
import sys
import threading
import traceback
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, NoReturn

import captioner
from review_app import session, uploads
from synth.core import events
from synth.core.errors import UserError
from synth.jobs.recording import as_ordered
from synth.jobs.running import Order


def work(lessons: list[dict[str, Any]], folder: str | None) -> None:
    """Teach each lesson, which holds arguments of `captioner.teach`. Then caption the folder."""
    for lesson in lessons:
        captioner.teach(**lesson, workspace=session.workspace())
        uploads.discard(*lesson["photos"])
    if folder:
        for each in captioner.Captioner.for_workspace(session.workspace()).describe(folder):
            if each.problem:
                events.warn(each.problem)


def main() -> NoReturn:
    orders, from_app = SimpleQueue[str](), os.fdopen(os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # on Windows, a thread that waits on stdin can hold up imports

    def listen() -> NoReturn:
        for line in from_app:
            orders.put(line)
        os._exit(0)  # the pipe closes however the app ends

    threading.Thread(target=listen, daemon=True).start()
    while True:
        order = Order.model_validate(json.loads(orders.get()))
        name, request = order.commands[0].arguments
        with order.open_log() as log:
            os.dup2(log.fileno(), sys.stderr.fileno())
        try:
            with suppress(UserError), as_ordered(order, name):  # the record has the message
                work(**json.loads(request))
        except Exception:
            traceback.print_exc()


if __name__ == "__main__":
    main()
