"""Running and past jobs, and moving their results in and out."""

import streamlit as st

from glottoscope.core.read_only import is_read_only
from glottoscope.core.runs.stored_run import read_runs
from glottoscope.pages.ui.runs import bundles
from glottoscope.pages.ui.runs import cards as run_cards
from glottoscope.pages.ui.runs.report_menu import report_menu
from glottoscope.pages.ui.shell.engine import store
from glottoscope.pages.ui.shell.frame import page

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
