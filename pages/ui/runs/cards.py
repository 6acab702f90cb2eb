"""The Runs page's list: each run with its state, and what can be done with it."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import streamlit as st

from glottoscope.core.engine.jobs import Job
from glottoscope.core.errors import GlottoscopeError
from glottoscope.core.read_only import is_read_only
from glottoscope.core.runs.states import (
    FINISHED,
    INTERRUPTED,
    RUNNING,
    RunSummary,
    delete_run,
    summarise,
)
from glottoscope.core.runs.stored_run import StoredRun
from glottoscope.core.store.running import running_runs

from ..settings.opened_run import compute_again, show_corrections
from ..shell.demo import is_demo
from ..shell.engine import comet_python, jobs, store
from ..shell.history import open_link, show_name, show_none
from ..shell.progress import follow
from ..shell.text import literal

_PAGE_SIZE = 10
_BADGES: dict[str, dict[str, Any]] = {
    RUNNING: {"color": "blue", "icon": ":material/play_arrow:"},
    FINISHED: {"color": "green", "icon": ":material/check:"},
    INTERRUPTED: {"color": "orange", "icon": ":material/pause:"},
    "cancelled": {"color": "orange", "icon": ":material/pause:"},
    "failed": {"color": "red", "icon": ":material/error:"},
}


def show(runs: Sequence[StoredRun]) -> None:
    """Those under way come first."""
    listed, latest = {run.key for run in runs}, jobs().by_run()
    running = running_runs(store())
    waiting = [job for job in jobs().running() if not job.urgent and not listed & {*job.runs}]
    for job in waiting:
        with st.container(border=True, gap="xsmall"):
            st.markdown(f"**{literal(job.label)}**")
            _show_state(RUNNING, [])
            follow(job, job.key)
    if not runs and not waiting:
        show_none()
    runs = sorted(runs, key=lambda run: run.key not in running)
    cards, pages = st.container(), -(-len(runs) // _PAGE_SIZE)
    page = st.pagination(pages, key=f"runs-page-of-{pages}") if pages > 1 else 1
    for run in runs[(page - 1) * _PAGE_SIZE : page * _PAGE_SIZE]:
        with cards.container(border=True, key=f"run-{run.key}", gap="xsmall"):
            _card(_summary(store().folder, run.key, run.created, run), latest.get(run.key))
    _watch(running)


@st.cache_resource(max_entries=1000, show_spinner=False, validate=lambda s: s.state == FINISHED)
def _summary(folder: Path, key: str, created: datetime, _run: StoredRun) -> RunSummary:
    return summarise([_run], store())[0]


@st.fragment(run_every=3)
def _watch(running: set[str]) -> None:
    """Redraw the page when a run of any process starts or ends."""
    if running_runs(store()) != running:
        st.rerun()


def _card(summary: RunSummary, job: Job | None) -> None:
    run, state = summary.run, summary.state
    if job and job.state != "done" and (state == INTERRUPTED or job.state == "running"):
        state = job.state
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            show_name(run)
            facts = ["demo"] * is_demo(run) + [*run.details, summary.size_text, run.short_key]
            _show_state(state, facts)
        open_link(run)
        if state != RUNNING and not is_read_only():
            # A model's own code is never run from here: the run's page asks for that.
            if state != FINISHED and not run.has_own_code and not summary.corrections:
                icon = ":material/play_arrow:"
                if st.button("Resume", f"resume-{run.key}", type="primary", icon=icon):
                    _resume(summary)
            if st.button("Delete", f"delete-{run.key}", icon=":material/delete:"):
                _confirm_deleting(summary)
    if job and job.state == "running":
        follow(job, run.key)
    elif state == RUNNING and not is_read_only():
        st.caption("Another process is running it. Stop it there, with Ctrl-C.")
    elif job and state == "failed":
        st.error(literal(job.error), icon=":material/error:")
    if summary.corrections:
        show_corrections(run, summary.corrections)
    st.code(summary.signature, language=None, wrap_lines=True)


def _show_state(state: str, facts: Sequence[str]) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        st.badge(state.capitalize(), **_BADGES[state])
        st.caption(literal(" · ".join(facts)))


def _resume(summary: RunSummary) -> None:
    run = summary.run
    if summary.outdated:
        return compute_again(run)
    jobs().submit(run.ready(store(), comet_python=comet_python()).analysis(store()), run.subject)
    st.rerun()


@st.dialog("Delete this run?")
def _confirm_deleting(summary: RunSummary) -> None:
    run = summary.run
    show_name(run)
    st.caption(literal(" · ".join([*run.details, summary.size_text])))
    st.markdown("Results that another run uses are kept. The others cannot be brought back.")
    with st.container(horizontal=True, horizontal_alignment="right"):
        keep, delete = st.button("Keep it"), st.button("Delete the run", type="primary")
    try:
        if delete:
            with st.spinner("Deleting…"):
                delete_run(run, store())
    except GlottoscopeError as error:
        st.error(literal(error.on_page), icon=":material/error:")
        return
    if keep or delete:
        st.rerun()
