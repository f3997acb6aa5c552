"""One event from a tab, and what the page will say in answer."""

from dataclasses import dataclass, field
from typing import Any

from captioner.training.runs import DEFAULT_RUN
from review_app import runs, session, transfers
from synth.pairs.origins import Origin
from synth.pairs.verdicts import VerdictLog
from synth.review.browsing import Browser, one_of
from synth.review.groups import Groups
from synth.review.summary import TopUp, top_up_of

Event = dict[str, Any]
Payload = dict[str, Any]


@dataclass
class Request:
    event: Event
    memory: dict[str, Any]  # of this tab, until it is reloaded
    address: dict[str, str]  # the whole view; a page changes it to move on
    notices: list[Payload] = field(default_factory=list)
    dialog: Payload | None = None
    download: str | None = None

    @property
    def view(self) -> str:
        return self.address.setdefault("view", "inspect" if "pair" in self.address else "start")

    @property
    def tab(self) -> str:
        return str(self.event["tab"])

    @property
    def reviewer(self) -> str:
        typed = self.event.get("reviewer")
        return session.first_reviewer() if typed is None else " ".join(typed.split())[:80]

    @property
    def page_number(self) -> int:
        typed = self.address.get("page", "1")
        return int(typed) if typed.isdecimal() and len(typed) < 10 else 1

    @property
    def set_name(self) -> str | None:
        """A tab stays with its set, even if `synth generate` makes another one current."""
        if not session.has_data():
            return None
        store = session.store()
        if name := store.resolve(self.address.get("pairs") or session.launch().set_name) or next(
            (each.name for each in store.sets()), ""
        ):
            self.address["pairs"] = name
        return name or None

    @property
    def run(self) -> str:
        return one_of(self.address.get("run"), runs.names(), "run") or DEFAULT_RUN

    @property
    def browser(self) -> Browser:
        return Browser(session.store(), self.set_name)

    @property
    def groups(self) -> Groups:
        return Groups(session.store(), self.set_name)

    @property
    def top_up(self) -> TopUp:
        return top_up_of(session.store(), self.set_name)

    def move_to(self, view: str) -> None:
        """For a button on another page, whose job shows on this one. The chosen set and run go along."""
        self.address = {name: self.address[name] for name in ("pairs", "run") if name in self.address} | {"view": view}

    def log(self, *, of_edit: bool = False) -> VerdictLog:
        """An edit that comes along with an event is an action of its own, on the pair as it was when typing began."""
        event, confirmed = self.event, bool(self.event.get("confirmed"))
        seen = event["edit"]["seen"] if of_edit and not confirmed else event["seen"]
        origin = Origin(self.tab, event["token"] + "/edit" * of_edit, self.set_name or "", seen, confirmed)
        return VerdictLog(session.store().database, origin)

    def say(self, text: str, *buttons: Event) -> None:
        """Each button is an event with a `label`."""
        self.notices.append({"kind": "done", "text": text, "buttons": buttons})

    def warn(self, text: str, *buttons: Event) -> None:
        self.notices.append({"kind": "warning", "text": text, "buttons": buttons})

    def send_file(self, name: str, data: bytes) -> None:
        self.download = transfers.offer(name, data)

    def keep(self, name: str, value: object) -> None:
        """In the address. None takes it out."""
        if value is None:
            self.address.pop(name, None)
        else:
            self.address[name] = str(value)
