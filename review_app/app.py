"""The script that Streamlit runs after each key press or click."""

import streamlit as st

from review_app import frame, panel

st.set_page_config(page_title="psnoc", layout="wide")
# The panel keeps the view in the address's query. It sends a visitor of /gallery on to /?view=gallery.
paths = [st.Page(lambda: None, title=name, url_path=name) for name in frame.VIEWS]
st.navigation(paths, position="hidden")
panel.exchange(frame.answer)
