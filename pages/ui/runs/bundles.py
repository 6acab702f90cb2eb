"""Exporting runs as a download, and importing them by upload."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import streamlit as st

from glottoscope.core.errors import GlottoscopeError
from glottoscope.core.runs.bundles import export_bundle, import_bundle
from glottoscope.core.runs.stored_run import StoredRun

from ..shell.engine import store
from ..shell.text import counted, literal, show_warnings

_UPLOAD_MEGABYTES = 1000
_FILE_NAME = "glottoscope-runs.zip"


def buttons(runs: Sequence[StoredRun]) -> None:
    if st.button("Import", icon=":material/upload:"):
        _import()
    if st.button("Export", icon=":material/download:", disabled=not runs):
        _export({run.key: run for run in runs})


@st.dialog("Import a bundle", on_dismiss="rerun")
def _import() -> None:
    st.caption("Its results are taken as they are, so import only from people you trust.")
    label = "A bundle from Export or `glottoscope export`"
    if not (file := st.file_uploader(label, max_upload_size=_UPLOAD_MEGABYTES)):
        return
    if st.session_state.get("imported-file") != file.file_id:
        try:
            with st.spinner("Importing…"):
                st.session_state["imported"] = import_bundle(file, store())
        except GlottoscopeError as error:
            st.error(literal(error.on_page), icon=":material/error:")
            return
        st.session_state["imported-file"] = file.file_id
    st.success(literal(str(st.session_state["imported"])), icon=":material/check:")
    show_warnings(st.session_state["imported"].warnings)
    if st.button("Show the runs", type="primary"):
        st.rerun()


@st.dialog("Export runs", width="medium")
def _export(runs: dict[str, StoredRun]) -> None:
    keys = st.multiselect(
        "Runs",
        runs,
        format_func=lambda key: " · ".join([str(runs[key]), *runs[key].details[:2]]),
        placeholder=f"All {counted(len(runs), 'run')}",
        wrap=True,
    )
    st.caption("One file, which opens without the models. Typed sentences stay out of it.")
    if not st.button("Make the bundle"):
        return
    try:
        with tempfile.TemporaryDirectory() as folder, st.spinner("Exporting…"):
            exported = export_bundle(path := Path(folder, _FILE_NAME), keys or None, store())
            content = path.read_bytes()
    except GlottoscopeError as error:
        st.error(literal(error.on_page), icon=":material/error:")
        return
    show_warnings(exported.warnings)
    label = f"Download {counted(len(exported.runs), 'run')}"
    icon = ":material/download:"
    st.download_button(label, content, _FILE_NAME, on_click="ignore", type="primary", icon=icon)
