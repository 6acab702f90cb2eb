"""Running and past jobs, and moving their results in and out."""

import streamlit as st

from core.read_only import is_read_only
from core.studies.stored_run import read_runs
from pages.ui import bundles, run_cards
from pages.ui.engine import store
from pages.ui.frame import page
from pages.ui.report_menu import report_menu

with page("Runs"):
    runs = read_runs(store())
    with st.container(horizontal=True, vertical_alignment="center"):
        if is_read_only():
            st.caption("The results that this Glottoscope serves. It computes nothing itself.")
        else:
            st.caption("All that was run here, on the command line or in Python, or imported.")
            bundles.buttons(runs)
            if runs:
                report_menu()
    run_cards.show(runs)
