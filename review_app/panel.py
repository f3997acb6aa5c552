"""The component that draws the whole page. It sends one event at a time, and each gets one answer.

Streamlit's own widgets arrive one by one, so a button could belong to a pair whose picture is not there yet. The panel
gets a whole page in one message, and takes no key until it has painted the answer to the last one.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any
from uuid import uuid4

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from review_app.request import Event, Payload

# A component is one module. This one fetches the others, from behind the secret.
_LOADER = """
const { receive } = await import(`${location.origin}/${location.pathname.split("/")[1]}/frontend/panel.js`);
export default (component) => void receive(component);
"""


@dataclass
class _Conversation:
    """Streamlit may stop a script wherever it touches `st.session_state`, so a page's code gets this instead."""

    event: Event | None = None
    answer: Payload = field(default_factory=lambda: {"hello": uuid4().hex})
    memory: dict[str, Any] = field(default_factory=dict)


def exchange(answer: Callable[[Event, dict[str, Any]], Payload]) -> None:
    talk: _Conversation = st.session_state.setdefault("conversation", _Conversation())

    def receive() -> None:
        talk.event = st.session_state.panel["event"] or talk.event

    event, talk.event = talk.event, None
    if event is not None and event["token"] != talk.answer.get("answers"):
        talk.answer = answer(event, talk.memory) | {"answers": event["token"]}
    _component()(key="panel", data=talk.answer, on_event_change=receive)


@cache
def _component() -> ComponentRenderer:
    return st.components.v2.component("psnoc_panel", js=_LOADER, css=_styles())


def _styles() -> str:
    """What all pages share comes first, so that a page's own style wins."""
    folders = (files("review_app") / "frontend" / name for name in ("shared", "pages"))
    sheets = (each for folder in folders for each in sorted(folder.iterdir(), key=str) if each.name.endswith(".css"))
    return "\n".join(each.read_text(encoding="utf-8") for each in sheets)
