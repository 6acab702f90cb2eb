"""Stored runs in lists and links."""

from typing import Any

import streamlit as st

from glottoscope.core.read_only import is_read_only
from glottoscope.core.runs.stored_run import StoredRun, read_runs

from .demo import is_demo
from .engine import store
from .frame import link
from .text import literal

_LISTED = 6
_NOT_IN_URL = {"corpus_name", "scored_by", "comet_python", "limit", "sample"}


def show_history() -> None:
    """The overview's list, without the demo."""
    runs = [run for run in read_runs(store()) if not is_demo(run)]
    if not runs:
        show_none()
    for run in runs[:_LISTED]:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            with st.container(gap=None):
                show_name(run)
                st.caption(literal(" · ".join(run.details)))
            open_link(run)
    if len(runs) > _LISTED:
        link("Runs", f"All {len(runs):,} runs")


def show_name(run: StoredRun) -> None:
    st.markdown(f"**{run.title}: {literal(run.subject)}**")


def show_none() -> None:
    how = "Those you run, here or on the command line, are listed here."
    st.caption("No run is stored here." if is_read_only() else f"None yet. {how}")


def open_link(run: StoredRun) -> None:
    link(own_page(run), "Open", fresh=True, **parameters(run))


def own_page(run: StoredRun) -> str:
    return run.title if shows(run.title, run) else "Trees"


def shows(page: str, run: StoredRun) -> bool:
    """Whether a page has anything to show of a run."""
    if page == "Trees":
        return not run.has_axes
    if page == "Languages":
        return not run.has_axes and (len(run.settings["languages"]) > 1 or run.kind == "metrics")
    return page == run.title


def parameters(run: StoredRun) -> dict[str, Any]:
    """For a link to it. Its settings go along, so that the other pages start from them."""
    values: dict[str, Any] = {"run": run.short_key}
    if "metrics" in run.settings:
        values["view"] = "metrics"
    if is_read_only():  # they can hold paths of the server
        return values
    settings = run.settings
    values |= {k: v for k, v in settings.items() if k not in _NOT_IN_URL and v not in (None, "")}
    for language, template in values.pop("axis_prompts", {}).items():
        values[f"axis_prompt-{language}"] = template
    if families := values.pop("families", None):
        values["families"] = ";".join(f if isinstance(f, str) else ",".join(f) for f in families)
    return values | {"model": run.model.name, "pick": "sample" if settings["sample"] else "first"}
