"""The component that draws a page's content and reports its key presses.

Streamlit's own widgets arrive one by one, so a button could belong to a pair whose picture is not there yet. The panel
gets a whole page in one message, and takes no key until it has painted the answer to the last one.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import Any

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from synth.core.errors import UserError
from synth.pairs.verdicts import REASONS

Event = dict[str, Any]

_SCRIPTS = ("elements", "group", "inspect", "gallery", "groups", "overview", "results", "panel")
_STYLES = ("panel", "inspect", "listings")


@cache
def asset(name: str) -> str:
    return files("review_app").joinpath("frontend", name).read_text(encoding="utf-8")


@cache
def _component() -> ComponentRenderer:
    return st.components.v2.component(
        "psnoc_panel",
        js="\n".join(asset(f"{name}.js") for name in _SCRIPTS),
        css="\n".join(asset(f"{name}.css") for name in _STYLES),
    )


def handle(handler: Callable[[Event], str | None]) -> None:
    """Pass on what the reviewer did, if anything. The next `show` displays what the handler returns, or its error."""
    if (event := st.session_state.pop("event", None)) is not None:
        try:
            st.session_state.notice = {"text": handler(event), "failed": False}
        except UserError as error:
            st.session_state.notice = {"text": f"Not saved. {error}", "failed": True}


def followed_link() -> Event | None:
    if st.session_state.get("event", {}).get("type") != "link":
        return None
    link: Event = st.session_state.pop("event")
    return link


def show(view: str, **data: object) -> None:
    """Draw `data` with the function of that name in frontend/panel.js."""
    st.session_state.pop("event", None)  # one that the page did not take must not wait for a later run
    common = {
        "view": view,
        "answers": st.session_state.get("answers"),
        "notice": st.session_state.pop("notice", None),
        "reasons": REASONS,
        "pairs": st.query_params.get("pairs"),
        "cookie": st.session_state.pop("cookie", None),
    }
    _component()(key="panel", data=common | data, on_event_change=_receive)


def message(
    title: str, text: str, command: str | None = None, buttons: tuple[Event, ...] = (), audit: object = None
) -> None:
    """A page that says what to do. Each button is an event with a `label`, and perhaps a `key`."""
    show("message", title=title, text=text, command=command, buttons=buttons, audit=audit)


def keep_in_address(name: str, value: str | None) -> None:
    if value is None:
        st.query_params.pop(name, None)
    elif st.query_params.get(name) != value:
        st.query_params[name] = value


def page_number() -> int:
    with suppress(ValueError):
        return int(st.query_params.get("page", "1"))
    return 1


def turn_to_page(number: int = 1) -> None:
    keep_in_address("page", None if number == 1 else str(number))


def _receive() -> None:
    if (event := st.session_state.panel["event"]) is not None:
        st.session_state.event = event
        st.session_state.answers = event["token"]
