"""The Runs page's report and tables of all stored runs."""

import streamlit as st

from glottoscope.core.report.page import SENTENCES, report
from glottoscope.core.stored import latex_tables

from ..shell.engine import store


def report_menu() -> None:
    cache = store()  # the files are made on another thread
    files = {
        f"HTML, with {SENTENCES} sentences of each run": lambda: report(None, cache).html,
        "HTML, with no sentences": lambda: report(None, cache, sentences=0).html,
        "HTML, restricted text too": lambda: report(None, cache, sentences=SENTENCES).html,
    }
    with st.popover("Report", icon=":material/description:"):
        st.caption(
            "All runs in one file that opens offline. The text of a restricted corpus, such as "
            "FLORES+, stays out unless you ask for it."
        )
        for label, make in files.items():
            st.download_button(label, make, "report.html", on_click="ignore", type="tertiary")
        st.download_button(
            "The papers' tables, as LaTeX",
            lambda: latex_tables(cache=cache.folder),
            "tables.tex",
            on_click="ignore",
            type="tertiary",
        )
