"""The question that the Ablation page answers, which comes before all its settings."""

from collections.abc import Sequence

import streamlit as st

from glottoscope.core.corpus import Corpus
from glottoscope.core.corpus.languages import find_language
from glottoscope.core.read_only import is_read_only
from glottoscope.core.runs.stored_run import StoredRun
from glottoscope.core.studies.sweep.settings import SweepSettings

from ..settings import form
from ..settings.opened_run import OpenedRun, own_settings
from ..shell import url
from ..shell.history import parameters
from ..shell.stored import listed_runs

_QUESTIONS = {
    "remove": "Does it need an axis?",
    "scan": "At which layers?",
    "matrix": "Which leans on which?",
    "steer": "Can it be steered?",
}
# What was chosen within one question, and means nothing in another.
UNCHOSEN = dict.fromkeys(["pair", "point", "alpha", "edited_layer", "chosen_layers", "list"])
_RELATED = ("es", "ca", "gl", "de", "nl")


def in_url() -> dict[str, object]:
    """The settings that make the question."""
    if languages := url.names("matrix"):
        return {"matrix": languages}
    return {name: form.in_url(SweepSettings, name) for name in ("scan", "edit")}


def languages(corpus: Corpus, *without: str) -> list[str]:
    """Some well-known ones first. Those that the settings `without` name are left out."""
    named = {find_language(form.in_url(SweepSettings, name), corpus.choosable) for name in without}
    tags = [tag for tag in corpus.choosable if tag not in named]
    return [*(tag for tag in _RELATED if tag in tags), *(t for t in tags if t not in _RELATED)]


def ask(corpus: Corpus, opened: OpenedRun | None) -> str:
    """From a stored run, another question leads to a stored answer for its model, if any."""
    if opened:
        settings, answers = opened.run.settings, _answers(opened.run, listed_runs())
    else:
        settings, answers = SweepSettings.model_construct(None, **in_url()), {}
    assert isinstance(settings, SweepSettings)

    def changes(question: str) -> dict[str, object]:
        if question in answers:
            return url.anew(parameters(answers[question])) | UNCHOSEN
        kept = {settings.question, question} == {"remove", "scan"}
        reset = ["scan", "matrix", "edit", "alphas", "scorer", "skip"]
        reset += ["layers"] * ("scan" in (settings.question, question))
        reset += [] if kept else ["pairs", "presets", "controls"]
        values: dict[str, dict[str, object]] = {
            "scan": {"scan": True},
            "matrix": {"matrix": languages(corpus, "source", "contrast")[: len(_RELATED)]},
            "steer": {"edit": "steer"},
        }
        start = own_settings() if opened else {}
        return start | dict.fromkeys(reset) | UNCHOSEN | values.get(question, {})

    offered = [name for name in _QUESTIONS if name in answers or not is_read_only()]
    if len(offered) > 1:
        url.bound(
            st.segmented_control,
            "Question",
            "question",
            settings.question,
            changes=changes,
            options=offered,
            format_func=_QUESTIONS.get,
            required=True,
            label_visibility="collapsed",
        )
    return settings.question


def _answers(run: StoredRun, runs: Sequence[StoredRun]) -> dict[str, StoredRun]:
    """For each question, the latest sweep of the same model and corpus."""
    return {
        own.settings.question: own
        for own in [*reversed(runs), run]
        if isinstance(own.settings, SweepSettings)
        and (own.revisions, own.corpus_name) == (run.revisions, run.corpus_name)
    }
