"""What surrounds every page: navigation, the reviewer's name and the choice of set."""

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from review_app import panel, session
from review_app.views import audit, gallery, groups, inspection, overview, results


def pages() -> dict[str, StreamlitPage]:
    return {
        "inspect": st.Page(inspection.show, title="Inspect", default=True),
        "gallery": st.Page(gallery.show, title="Gallery", url_path="gallery"),
        "groups": st.Page(groups.show, title="Groups", url_path="groups"),
        "audit": st.Page(audit.show, title="Audit", url_path="audit"),
        "overview": st.Page(overview.show, title="Overview", url_path="overview"),
        "results": st.Page(results.show, title="Results", url_path="results"),
    }


def show(page: StreamlitPage) -> None:
    if (link := panel.followed_link()) is not None:
        st.switch_page(pages()[link["page"]], query_params=link["query"])
    if st.session_state.get("last_page", page.title) != page.title:
        st.session_state.pop("event", None)  # it was meant for the page that has just been left
    st.session_state.last_page = page.title
    st.html(f"<style>{panel.asset('frame.css')}</style>")
    with st.container(key="identity", horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
        _choose_set()
        st.text("Reviewer")
        st.session_state.setdefault("reviewer", session.first_reviewer())
        st.text_input(
            "Reviewer", key="reviewer", label_visibility="collapsed", width=130, on_change=session.remember_reviewer
        )

    if not session.reviewer():
        panel.message("Who is reviewing?", "Type your name at the top right. It is saved with each of your verdicts.")
    elif session.browser().is_empty() and page.url_path != "results":
        panel.message("There are no pairs yet", "Make some in this workspace, then reload this page.", "synth generate")
    else:
        page.run()


def _choose_set() -> None:
    """A session stays with its set, even if `synth generate` makes another one current."""
    store = session.workspace().pairs
    names = [info.name for info in store.sets()]
    if st.session_state.get("set_name") not in names:
        named = store.resolve(st.query_params.get("pairs", session.launch().set_name))
        st.session_state.set_name = named or next(iter(names), None)
    if len(names) > 1:
        st.text("Set")
        st.selectbox("Set", names, key="set_name", label_visibility="collapsed", width=190, on_change=_leave_set)
        panel.keep_in_address("pairs", st.session_state.set_name)


def _leave_set() -> None:
    panel.keep_in_address("pair", None)
