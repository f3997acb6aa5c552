"""What a page works with: the workspace that all share, and one reviewer's name and set."""

import sys
from urllib.parse import unquote

import streamlit as st

from synth.data.records import Photo, PhotoId
from synth.pairs.store import PairStore
from synth.pairs.verdicts import default_reviewer
from synth.review.browsing import Browser
from synth.review.groups import Groups
from synth.review.serving import Launch, is_loopback
from synth.workspace import SETTINGS_FILE, Workspace

REVIEWER_COOKIE = "psnoc_reviewer"


def launch() -> Launch:
    return Launch.from_json(sys.argv[1])


def settings_stamp() -> int:
    """Changes when psnoc.toml is saved, so that a new policy needs no restart."""
    return (Workspace.open(launch().workspace).root / SETTINGS_FILE).stat().st_mtime_ns


def workspace() -> Workspace:
    return _workspace(settings_stamp())


@st.cache_resource(max_entries=1, show_spinner=False)
def _workspace(stamp: int) -> Workspace:
    return Workspace.open(launch().workspace, launch().overrides)


def store() -> PairStore:
    return workspace().pairs


def photo(photo_id: PhotoId) -> Photo:
    """Opens the catalog only now, so that pairs can be reviewed while the user's data is away."""
    return workspace().catalog.photo(photo_id)


def set_name() -> str | None:
    name: str | None = st.session_state.set_name
    return name


def browser() -> Browser:
    return Browser(store(), set_name())


def groups() -> Groups:
    return Groups(store(), set_name())


def first_reviewer() -> str:
    """The name last typed in this browser. Failing that the login, unless the visitor may be someone else."""
    remembered = unquote(st.context.cookies.get(REVIEWER_COOKIE, ""))
    return remembered or (default_reviewer() if is_loopback(launch().host) else "")


def remember_reviewer() -> None:
    """Have the panel keep the name in the browser, where it outlives a reload."""
    st.session_state.cookie = REVIEWER_COOKIE, reviewer()


def reviewer() -> str:
    return " ".join(st.session_state.get("reviewer", "").split())
