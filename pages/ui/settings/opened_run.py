"""A stored run in place of the sidebar's choice. It needs no model, scorer or corpus file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import streamlit as st

from glottoscope.core.corpus import Corpus
from glottoscope.core.errors import GlottoscopeError
from glottoscope.core.models.identity import ModelFacts, ModelRef
from glottoscope.core.read_only import is_read_only
from glottoscope.core.runs.stored_run import RunSources, StoredRun
from glottoscope.core.studies.analysis import Sources
from glottoscope.core.studies.listing import models_title, studied
from glottoscope.core.studies.settings import Settings
from glottoscope.core.studies.words.settings import WordsSettings

from ..shell import demo, presenting, url
from ..shell.engine import comet_python, jobs, store
from ..shell.frame import open_page
from ..shell.history import parameters
from ..shell.place import place
from ..shell.stored import listed_runs, until_changed
from ..shell.text import literal, show_error, show_warnings
from . import own_code
from .choice import Choice
from .corpus_box import STORED, is_at_hand
from .sources import PageSources

# A page lets the viewer change these, as they only concern how results are read.
_VIEW_SETTINGS = ("length_controls", "threshold", "select_by")
SERIES_VIEWS = {"words": "shared", "compare": "between", "metrics": "metrics"}  # by command
_UNCHOSEN = {"layer": None}  # for another run, whose model may have other layers


@dataclass(frozen=True)
class _OpenedSources(RunSources):
    """A page can ask for more than its run did: an aligner, or the model of another run."""

    partner: StoredRun | None = None

    def model(self, role: str, name: str, dtype: str) -> ModelRef:
        if role == "aligner" and role not in self.run.models:
            return PageSources().model(role, name, dtype)
        if self.partner and role != "aligner" and name == self.partner.settings.model:
            return self.partner.model
        return super().model(role, name, dtype)

    def facts(self, model: ModelRef) -> ModelFacts:
        return PageSources().facts(model)


@dataclass(frozen=True)
class OpenedRun(Choice):
    run: StoredRun

    @cached_property
    def analysis(self) -> Any:
        return _analysis(self.run, self.sources)

    def build(self, kind: type[Settings], **more: Any) -> Any:
        """The run's own work stays that run. Read with another threshold, it is another."""
        analysis = super().build(kind, **more)
        if (analysis.key, analysis.reading) == (self.analysis.key, self.analysis.reading):
            analysis.run_key = self.run.key
        return analysis

    def stored(self, kind: type[Settings], roles: Sequence[str]) -> list[Any]:
        """For each model, this run's or another's on the same sentences. Empty unless all have."""
        runs = [self.run, *listed_runs()]
        found = []
        for role in roles:
            model = self.sources.model(role, self.values[role], self.values["dtype"])
            own = (r for r in runs if isinstance(r.settings, kind) and model in studied(r.models))
            parts = (part for run in own for part in _analysis(_ready(run)).parts)
            analyses: Iterator[Any] = (part for part in parts if part.model == model)
            found.append(next(filter(self._has_these_sentences, analyses), None))
        return found if all(found) else []

    def _has_these_sentences(self, analysis: Any) -> bool:
        trees = analysis.trees
        wanted = replace(self.analysis.trees, model=trees.model, unit=trees.unit)
        return analysis is self.analysis or trees.manifest == wanted.manifest


def _analysis(run: StoredRun, sources: Sources | None = None) -> Any:
    """Built once until the cache changes, as that cuts and hashes all of its sentences."""
    name = "analysis", run.key, repr(run.models), repr(run.scorer)
    return until_changed(name, lambda: run.analysis(store(), sources))


def _corpora(run: StoredRun) -> dict[str, Corpus]:
    return until_changed(("corpora", run.key), lambda: run.corpora(store()))


def _ready(run: StoredRun) -> StoredRun:
    if is_read_only():
        return run
    run = run.ready(store(), own_code.flag_given(), comet_python())
    for model in run.models.values():
        own_code.confirm(model)
    return run


def opened_run(page: str) -> OpenedRun | None:
    """The run that the URL names, if `page` can show it. Draws the sidebar's choice of runs.

    With nothing chosen, and coming from the demo, it is the demo's run for this page. A read-only
    app shows nothing but runs, so there it is never None.
    """
    name, fresh = url.text("run"), not set(url.current()) - {"present"}
    if not name and not fresh and not is_read_only():
        return None
    runs = listed_runs()
    named = next((run for run in runs if name and run.key.startswith(name)), None)
    if name and not named:
        show_warnings([f"The run that this link names, {name[:32]}, is not in this cache."])
    runs = [
        run
        for run in runs
        if page in run.settings.pages or (page == "Models" and _partners(run, runs))
    ]
    if named in runs:
        run = named
    elif (fresh or demo.is_demo(named)) and (first := demo.first_for(page, runs, named)):
        url.complete(url.anew(parameters(run := first)) | _UNCHOSEN)
    elif not is_read_only():
        if name:
            sentences = _stored_sentences(named, typed=False) if named else {}
            url.complete(url.current() | sentences | {"run": ""})
        return None
    elif runs:  # the latest, and if possible one of the same model
        run = max(runs, key=lambda run: bool(named and named.revisions & run.revisions))
        if named:  # the view's settings were another run's
            url.complete(url.anew(parameters(run)) | _UNCHOSEN)
        else:
            url.complete({"run": run.short_key})
    else:
        st.info("No results for this page are stored here.", icon=":material/info:")
        st.stop()
    assert run
    unset = {*_VIEW_SETTINGS} - {*url.current()}
    url.complete(
        {name: own for name, own in url.of_settings(run.settings).items() if name in unset}
    )
    partners = _partners(run, runs) if page not in run.settings.pages else []
    partner = _run_box(run, runs, {other.short_key: other for other in partners})
    if demo.is_demo(run):
        demo.notice(can_change=not is_read_only() and not presenting.is_on())
    run = _ready(run)
    sources = _OpenedSources(run, store(), _corpora(run), partner and _ready(partner))
    values = dict(run.settings) | ({"against": partner.settings.model} if partner else {})
    opened = OpenedRun(values, sources, sources.corpora["corpus"], st.sidebar, run)
    if corrections := opened.analysis.corrections():
        show_corrections(run, corrections)
    return opened


def show_corrections(run: StoredRun, corrections: Sequence[str]) -> None:
    """Say that a run predates a correction, and offer to compute it again."""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        about = "Its methods have been corrected since it was run, and its results may differ now."
        st.badge("Earlier method", color="orange")
        st.caption(about, help=literal(" ".join(corrections)))
        again = not is_read_only() and st.button("Compute again", key=f"again-{run.key}")
    if again:
        compute_again(run)


def compute_again(run: StoredRun) -> None:
    """As a new run, which the Runs page follows."""
    try:
        jobs().submit(run.again(store(), PageSources()), run.subject)
    except GlottoscopeError as error:
        show_error(error)
    else:
        open_page("Runs")


def how_to(change: str) -> str:
    """Advice on a setting. A stored run hides its control, and a read-only app has none."""
    if is_read_only():
        return ""
    if url.text("run"):
        return f"Press *Change settings* in the sidebar, then {change}."
    return f"{change[0].upper()}{change[1:]}, above."


def _run_box(
    run: StoredRun, runs: list[StoredRun], partners: Mapping[str, StoredRun]
) -> StoredRun | None:
    """Returns the chosen one of `partners`, which are by their short keys."""
    by_key, partner, second = {each.key: each for each in runs}, None, {}

    with st.sidebar:
        url.bound(
            st.selectbox,
            "Stored run",
            "opened-run",
            run.key,
            changes=lambda key: url.anew(parameters(by_key[key])) | _UNCHOSEN,
            options=list(by_key),
            format_func=lambda key: _label(by_key[key]),
        )
        st.caption("  \n".join(map(literal, [run.subject, *run.details])))
        if partners:
            labels = {key: other.model.label for key, other in partners.items()}
            partner = partners[url.choice(st.selectbox, "Against", "partner", labels)]
            same_name = partner.model.unpinned == run.model.unpinned
            name = partner.model.pinned if same_name else partner.model.unpinned
            second = {"against": name, "view": url.text("view", "shared")}
            second |= {"model": run.model.pinned} if same_name else {}
        if not is_read_only():
            st.button(
                "Change settings",
                icon=":material/tune:",
                help="Start from this run's settings. That takes its model.",
                on_click=lambda: url.put(**own_settings() | second),
            )
    return partner


def own_settings() -> dict[str, object]:
    """The changes that lead from an opened run to the usual sidebar, with the run's settings."""
    name = url.text("run")
    run = next((run for run in listed_runs() if name and run.key.startswith(name)), None)
    if run is None:
        return {"run": ""}
    values = {name: own for name, own in parameters(run).items() if name not in run.settings.link}
    viewed = [*_VIEW_SETTINGS, *["unit"] * (place().page == "Trees")]
    values |= {name: own for name, own in url.current().items() if name in viewed}
    return url.anew(values | _stored_sentences(run) | _series_settings(run) | {"run": ""})


def _stored_sentences(run: StoredRun, *, typed: bool = True) -> dict[str, object]:
    """Where a run's corpus is not on this machine, its stored sentences stand in.

    Without `typed`, a typed sentence does not: it is too little for another page.
    """
    if all(is_at_hand(own) for own in _corpora(run).values() if typed or not own.is_typed):
        return {}
    return {"corpus": STORED + run.short_key, "axis_corpus": None}


def _series_settings(run: StoredRun) -> dict[str, object]:
    """The Models page's own parameters for a series, which are reset for any other run."""
    values = dict[str, object].fromkeys(["series", "random", "of", "reference"])
    if series := run.settings.series:
        values |= {"series": "\n".join(map(str, series)), "model": series[0].name}
        values |= {"reference": getattr(run.settings, "against", None)}
        values |= {"view": SERIES_VIEWS[run.settings.command]}
    return values


def _partners(run: StoredRun, runs: Sequence[StoredRun]) -> list[StoredRun]:
    """For a run of shared structure, those of other models on the same sentences."""

    def sentences(own: StoredRun) -> tuple[object, ...] | None:
        if not isinstance(settings := own.settings, WordsSettings) or settings.series:
            return None
        return own.corpus_name, own.sentences, settings.languages, settings.sample, settings.seed

    wanted = sentences(run)
    others = (other for other in runs if other.settings.model != run.settings.model)
    return [other for other in others if wanted and sentences(other) == wanted]


def _label(run: StoredRun) -> str:
    """What tells runs apart comes first, as the sidebar is narrow."""
    models = [label.rpartition("/")[2] for label in run.labels]
    models = [models_title(run.models)] if run.settings.series else models
    count, languages, *options = run.details[:-2]
    words = [" against ".join(models), *options, languages, count, run.corpus_name, run.short_key]
    return " · ".join([run.name] * bool(run.name) + words)
