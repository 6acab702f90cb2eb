"""The command and the study file that compute what a page shows."""

from collections.abc import Sequence

import streamlit as st

from glottoscope.core.cli.entries import Entry
from glottoscope.core.errors import CorpusError
from glottoscope.core.read_only import is_read_only
from glottoscope.core.runs.listing import RunRequest
from glottoscope.core.scoring import ScorerRef
from glottoscope.core.study_files.reproducing import entries_of, models_of, without_folders
from glottoscope.core.study_files.writing import command_line, study_file

from ..settings.opened_run import OpenedRun
from ..shell.text import literal


def show(requests: Sequence[RunRequest], opened: OpenedRun | None = None) -> None:
    if not requests:
        return
    box = st.expander(
        "Reproduce this", icon=":material/terminal:", key="reproduce", on_change="rerun"
    )
    if box.open:
        with box:
            try:
                _texts(requests, opened)
            except CorpusError as error:
                st.caption(literal(str(error)))


def _texts(requests: Sequence[RunRequest], opened: OpenedRun | None) -> None:
    listed = opened.run.settings if opened else None
    entries = [entry for request in requests for entry in entries_of(request, listed)]
    entries = list(map(without_folders, entries)) if is_read_only() else entries
    flags = _flags(requests)
    command, file = st.columns(2, gap="medium")
    with command:
        st.caption("As a command, for bash or zsh. `--out rows.csv` adds every row.")
        lines = "\n".join(command_line(entry, flags) for entry in entries)
        st.code(lines, language="bash", wrap_lines=True)
    with file:
        st.caption("As a study file, to run here or on a cluster.")
        st.code(text := study_file(entries), language="toml", wrap_lines=True)
        st.code(command_line(Entry("run", {}), ["study.toml", *flags]), "bash", wrap_lines=True)
        st.download_button(
            "study.toml", text, "study.toml", icon=":material/download:", on_click="ignore"
        )


def _flags(requests: Sequence[RunRequest]) -> list[str]:
    """What may run is never in a study file."""
    own_code = any(model.has_own_code for request in requests for model in models_of(request))
    flags = ["--trust-remote-code"] * own_code
    scorer: ScorerRef | None = getattr(requests[0], "scorer", None)
    if scorer and scorer.comet_version:
        known = not is_read_only() and scorer.comet_python
        flags += ["--comet-python", known or f"PYTHON_WITH_COMET_{scorer.comet_version}"]
    return flags
