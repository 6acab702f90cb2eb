"""Running and past jobs, and moving their results in and out."""

import streamlit as st

from glottoscope.core.read_only import is_read_only
from glottoscope.core.runs.stored_run import read_runs
from glottoscope.pages.ui.runs import cards as run_cards
from glottoscope.pages.ui.runs.bundles import export_dialog, import_dialog
from glottoscope.pages.ui.runs.dialogs import open_dialog, show_dialog
from glottoscope.pages.ui.runs.report import report_dialog
from glottoscope.pages.ui.shell.engine import store
from glottoscope.pages.ui.shell.frame import page

with page("Runs"):
    runs = read_runs(store())
    with st.container(horizontal=True, vertical_alignment="center"):
        if is_read_only():
            st.caption("The results that this Glottoscope serves. It computes nothing itself.")
        else:
            st.caption("Runs from this dashboard, the command line, Python and bundles.")
            if st.button("Import", icon=":material/upload:"):
                open_dialog("Runs", import_dialog)
            if st.button("Export", icon=":material/download:", disabled=not runs):
                open_dialog("Runs", export_dialog, runs)
            if st.button("Report", icon=":material/description:"):
                open_dialog("Runs", report_dialog, runs)
    dialog = st.container()  # above the list, so that a new card does not move it
    run_cards.show(runs)
    with dialog:
        show_dialog("Runs")
