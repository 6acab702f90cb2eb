"""Starting background jobs, and following them."""

import streamlit as st

from glottoscope.core.engine.jobs import Job
from glottoscope.core.engine.work import Request
from glottoscope.core.models.identity import ModelRef
from glottoscope.core.read_only import is_read_only
from glottoscope.core.studies.duration import duration, rough_time

from .engine import jobs
from .text import literal

_QUICK_SECONDS = 3


def offer(
    request: Request,
    label: str,
    button: str,
    hint: str,
    *,
    urgent: bool = False,
    timed: bool = True,
) -> None:
    """For a request that lacks results: its progress if it runs, else a button that starts it.

    It is not `timed` if the hint says how long it takes.
    """
    if is_read_only():
        st.info(
            "This is not stored, or not all of it, and nothing is computed here.",
            icon=":material/lock:",
        )
        return
    job = jobs().find(request)
    if job and job.state == "running":
        st.session_state["watched-jobs"].append(job)
        _follow(job, job.progress.stages_done)
        return
    if job and job.state == "failed":
        st.error(literal(job.error), icon=":material/error:")
    if job and job.state == "cancelled":
        hint = f"Cancelled; what was done is kept. {hint}"
    with st.container(
        border=True, horizontal=True, wrap=False, vertical_alignment="center", gap="medium"
    ):
        if st.button(button, type="primary", icon=":material/play_arrow:"):
            jobs().submit(request, label, urgent=urgent)
            st.rerun()
        st.caption(f"{hint} {rough_time(request) if timed else ''}")


def start_unasked(request: Request, label: str) -> None:
    """For work that needs no model. It is not started again after a failure or a cancel."""
    if jobs().find(request) is None and not is_read_only():
        jobs().submit(request, label)


def run_if_quick(request: Request, model: ModelRef, label: str) -> None:
    """Run a small request unasked if its model is in memory, and wait a moment for it."""
    if jobs().host.holds(model) and jobs().find(request) is None:
        jobs().submit(request, label, urgent=True).ended.wait(_QUICK_SECONDS)


def follow(job: Job, card: str) -> None:
    """Its progress and Cancel, within the card of that key, which names it."""
    st.session_state["watched-jobs"].append(job)
    _follow(job, None, card)


def show_other_jobs(shown: list[Job]) -> None:
    for job in jobs().running():
        if job not in shown and not job.urgent:
            _follow(job, None)


@st.fragment(run_every=0.7)
def _follow(job: Job, stages_drawn: int | None, card: str = "") -> None:
    """Redraw the page when the job ends and, if it is the page's own, when it has more results."""
    progress = job.progress
    if job.state != "running" or stages_drawn not in (None, progress.stages_done):
        st.rerun()
    parts = ["Cancelling" if job.cancelling else progress.activity]
    if progress.activity == "Computing":
        parts += [f"{done:,} of {n:,} {name}" for name, (done, n) in progress.counts.items()]
    if progress.seconds_left is not None:
        parts.append(f"about {duration(progress.seconds_left)} left")
    own = bool(card) or stages_drawn is not None
    with st.container(border=not card, horizontal=own, vertical_alignment="center"):
        if not own:
            st.caption(literal(job.label))
        st.progress(progress.fraction, " · ".join(parts))
        st.button(
            "Cancel", key=f"cancel-{job.key}-{card}", on_click=job.cancel, disabled=job.cancelling
        )
