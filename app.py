"""The overview page, and the script that `streamlit run` starts."""

import streamlit as st

from core.read_only import is_read_only
from core.studies.stored_run import read_runs
from pages.ui import demo, overview
from pages.ui.engine import store
from pages.ui.frame import page
from pages.ui.history import show_history

QUESTIONS = overview.QUESTIONS

with page("Glottoscope"):
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("See how a language model organises different languages.")
        device = st.container(width="content")
    runs = read_runs(store())
    if any(map(demo.is_demo, runs)):
        demo.notice(can_change=False)
    overview.show(runs)
    st.header("Stored runs" if is_read_only() else "Your runs")
    show_history()
    with device:  # last, as finding it takes seconds the first time
        overview.show_device()
