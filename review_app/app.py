"""The script that Streamlit runs after each key press or click."""

import streamlit as st

from review_app import frame, panel
from synth.core.errors import UserError

st.set_page_config(page_title="psnoc review", layout="wide")
page = st.navigation(list(frame.pages().values()), position="top")
try:
    frame.show(page)
except UserError as error:
    panel.message("This page cannot be shown", str(error))
