"""A stored run in place of the sidebar's choice. It needs no model, scorer or corpus file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import streamlit as st

from glottoscope.core.models.identity import ModelRef
from glottoscope.core.read_only import is_read_only
from glottoscope.core.runs.listing import Kept, RunRequest
from glottoscope.core.runs.states import ready, resumed
from glottoscope.core.runs.stored_run import StoredRun, read_runs
from glottoscope.core.studies.metrics.analysis import MetricsAnalysis

from ..shell import demo, presenting, url
from ..shell.engine import comet_python, store
from ..shell.history import parameters, shows
from ..shell.text import literal, show_warnings
from . import own_code
from .choice import Choice

# A page lets the viewer change these, as they only concern how results are read.
_VIEW_SETTINGS = ("length_controls", "threshold", "select_by")


@dataclass(frozen=True)
class OpenedRun(Choice):
    run: StoredRun
    kept: Kept

    @cached_property
    def model(self) -> ModelRef:
        return self.run.model

    @cached_property
    def request(self) -> RunRequest:
        return resumed(self.run, store(), comet_python(), self.kept)

    def metrics_requests(self, models: Sequence[ModelRef]) -> list[MetricsAnalysis]:
        """For each model, this run's or another's on the same sentences. Empty unless all have."""
        runs = [run for run in [self.run, *read_runs(store())] if run.kind == "metrics"]
        requests = []
        for model in models:
            wanted = self.structure(model).signature.partition("|")[2]  # without our version
            if not (found := [run for run in runs if f"|{wanted}|" in run.signature]):
                return []
            requests.append(cast(MetricsAnalysis, _ready(found[0]).request(store())))
        return requests


def opened_run(page: str) -> OpenedRun | None:
    """The run that the URL names, if `page` can show it. Draws the sidebar's choice of runs.

    With nothing chosen, and coming from the demo, it is the demo's run for this page. A read-only
    app shows nothing but runs, so there it is never None.
    """
    name, fresh = url.text("run"), not set(st.query_params) - {"present"}
    if not name and not fresh and not is_read_only():
        return None
    runs = read_runs(store())
    named = next((run for run in runs if name and run.key.startswith(name)), None)
    if name and not named:
        show_warnings([f"The run that this link names, {name[:32]}, is not in this cache."])
    runs = [run for run in runs if shows(page, run)]
    if named in runs:
        run = named
    elif (fresh or demo.is_demo(named)) and (first := demo.first_for(page, runs, named)):
        url.start_anew(**parameters(run := first))
    elif not is_read_only():
        if name:
            url.put(run="")
        return None
    elif runs:  # the latest, and if possible one of the same model
        run = max(runs, key=lambda run: bool(named and named.revisions & run.revisions))
        if named:  # the view's settings were another run's
            url.start_anew(**parameters(run))
        else:
            url.put(run=run.short_key)
    else:
        st.info("No results for this page are stored here.", icon=":material/info:")
        st.stop()
    assert run
    for setting in _VIEW_SETTINGS:
        if setting in run.settings and setting not in st.query_params:
            url.put(**{setting: run.settings[setting]})
    _run_box(run, runs)
    if demo.is_demo(run):
        demo.notice(can_change=not is_read_only() and not presenting.is_on())
    kept, settings = run.kept(store()), run.settings
    return OpenedRun(
        run.model.name,
        run.model.dtype,
        settings.get("special_tokens", True),
        kept.corpus,
        list(settings.get("languages", ())),
        {},
        st.sidebar,
        _ready(run),
        kept,
    )


def how_to(change: str) -> str:
    """Advice on a setting. A stored run hides its control, and a read-only app has none."""
    if is_read_only():
        return ""
    if url.text("run"):
        return f"Press *Change settings* in the sidebar, then {change}."
    return f"{change[0].upper()}{change[1:]}, above."


def _ready(run: StoredRun) -> StoredRun:
    if is_read_only():
        return run
    run = ready(run, store(), own_code.flag_given())
    for model in filter(None, (run.model, run.against)):
        own_code.confirm(model)
    return run


def _run_box(run: StoredRun, runs: list[StoredRun]) -> None:
    by_key = {each.key: each for each in runs}

    def change() -> None:
        url.start_anew(**parameters(by_key[st.session_state["opened-run"]]))

    with st.sidebar:
        st.session_state["opened-run"] = run.key
        st.selectbox(
            "Stored run",
            by_key,
            format_func=lambda key: _label(by_key[key]),
            key="opened-run",
            on_change=change,
        )
        st.caption("  \n".join(map(literal, [run.subject, *run.details])))
        if not is_read_only():
            st.button(
                "Change settings",
                icon=":material/tune:",
                help="Start from this run's settings. That takes its model and corpus.",
                on_click=url.put,
                kwargs={**parameters(run), **st.query_params, "run": ""},
            )


def _label(run: StoredRun) -> str:
    """What tells runs apart comes first, as the sidebar is narrow."""
    models = [model.label.rpartition("/")[2] for model in (run.model, run.against) if model]
    count, languages, *options = run.details[:-2]
    corpus = run.settings["corpus_name"]
    return " · ".join([" against ".join(models), *options, languages, count, corpus, run.short_key])
