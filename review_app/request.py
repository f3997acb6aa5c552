"""One event from a tab, and what the page will say in answer."""

from dataclasses import dataclass, field
from typing import Any

from review_app import session
from synth.pairs.origins import Origin
from synth.pairs.verdicts import VerdictLog
from synth.review.browsing import Browser
from synth.review.groups import Groups

Event = dict[str, Any]
Payload = dict[str, Any]


@dataclass
class Request:
    event: Event
    memory: dict[str, Any]  # of this tab, until it is reloaded
    address: dict[str, str]  # the whole view; a page changes it to move on
    notices: list[tuple[str, str]] = field(default_factory=list)  # (done, warning or failed, text)
    dialog: Payload | None = None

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
    def browser(self) -> Browser:
        return Browser(session.store(), self.set_name)

    @property
    def groups(self) -> Groups:
        return Groups(session.store(), self.set_name)

    def log(self, part: str = "") -> VerdictLog:
        """`part` tells apart two actions of one event."""
        event = self.event
        origin = Origin(
            self.tab, event["token"] + part, self.set_name or "", event["seen"], bool(event.get("confirmed"))
        )
        return VerdictLog(session.store().database, origin)

    def say(self, text: str) -> None:
        self.notices.append(("done", text))

    def warn(self, text: str) -> None:
        self.notices.append(("warning", text))

    def keep(self, name: str, value: object) -> None:
        """In the address. None takes it out."""
        if value is None:
            self.address.pop(name, None)
        else:
            self.address[name] = str(value)
