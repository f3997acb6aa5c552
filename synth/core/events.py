"""Progress reports and warnings. Each event goes to the callback that `listening` set, or else to stderr."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, NamedTuple, TypeVar

from synth.core.errors import Remedy, with_advice
from synth.core.stderr import StderrDisplay

T = TypeVar("T")


class Event(NamedTuple):
    kind: Literal["note", "warning", "start", "advance", "end"]
    text: str  # the message, or the name of the task
    done: int = 0
    total: int = 0
    remedy: Remedy | None = None  # of a message, whose text ends in its advice


_listener: ContextVar[Callable[[Event], object]] = ContextVar("listener")
_mirror: ContextVar[Callable[[Event], object]] = ContextVar("mirror", default=lambda _: None)
_observer: ContextVar[Callable[[Event], object]] = ContextVar("observer", default=lambda _: None)


@contextmanager
def listening(callback: Callable[[Event], object]) -> Iterator[None]:
    """Send the events of all that this thread does within the block to `callback`."""
    token = _listener.set(callback)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def mirroring(callback: Callable[[Event], object]) -> Iterator[None]:
    """Send `callback` a copy of each event that goes to stderr."""
    token = _mirror.set(callback)
    try:
        yield
    finally:
        _mirror.reset(token)


@contextmanager
def observing(callback: Callable[[Event], object]) -> Iterator[None]:
    """Send `callback` a copy of each progress event, whoever listens."""
    token = _observer.set(callback)
    try:
        yield
    finally:
        _observer.reset(token)


@contextmanager
def without_progress() -> Iterator[None]:
    """For work that is a small part of a task which shows its own progress."""
    tell = _current_listener()
    with listening(lambda event: event.kind in ("note", "warning") and tell(event)), observing(lambda _: None):
        yield


def _current_listener() -> Callable[[Event], object]:
    display, mirror = StderrDisplay(), _mirror.get()

    def show(event: Event) -> None:
        display.show(event.kind, event.text, event.done, event.total)
        mirror(event)

    return _listener.get(show)


def note(text: str, remedy: Remedy | None = None) -> None:
    _current_listener()(Event("note", with_advice(text, remedy), remedy=remedy))


def warn(text: str, remedy: Remedy | None = None) -> None:
    _current_listener()(Event("warning", with_advice(text, remedy), remedy=remedy))


@contextmanager
def progress(task: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yield `advance(n)`."""
    listener, observer = _current_listener(), _observer.get()

    def tell(event: Event) -> None:
        listener(event)
        observer(event)

    def advance(amount: int) -> None:
        nonlocal done
        done += amount
        tell(Event("advance", task, done, total))

    tell(Event("start", task, done, total))
    try:
        yield advance
    finally:
        tell(Event("end", task, done, total))


def track(items: Iterable[T], task: str, total: int | None = None) -> Iterator[T]:
    if total is None:
        items = items if isinstance(items, Collection) else list(items)
        total = len(items)
    with progress(task, total) as advance:
        for item in items:
            yield item
            advance(1)
