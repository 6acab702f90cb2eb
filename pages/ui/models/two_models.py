"""Two models' trees for the same text, and the structure that each gives translations."""

from dataclasses import replace
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from glottoscope.core.models.presets import DEFAULT_MODEL, POST_TRAINED
from glottoscope.core.studies.compare.model_results import ModelComparison
from glottoscope.core.studies.sentence.analysis import SentenceAnalysis

from ..languages import length_views, metric_views
from ..runs.keeping import is_listed
from ..settings.choice import Choice, model_box
from ..settings.opened_run import OpenedRun
from ..shell import url
from ..shell.stored import remembered
from ..shell.text import literal, show_notes, show_signature
from ..widgets import reproduce
from ..words import linking
from ..words import views as word_views
from . import views as model_views

VIEWS = {
    "shared": "Shared structure",
    "between": "Tree distance",
    "beside": "Side by side",
    "metrics": "Other metrics",
    "trees": "Trees",
}


def show(choice: Choice, heading: DeltaGenerator, bar: DeltaGenerator) -> None:
    opened = choice if isinstance(choice, OpenedRun) else None
    of_words = opened and "Models" not in opened.run.settings.pages
    view = url.segments(bar, "View", "view", VIEWS, "shared" if of_words else "between")
    if not opened:
        with choice.below_model:
            usual = POST_TRAINED.get(choice.values["model"], DEFAULT_MODEL)
            against = model_box("Against", "against", usual)
        choice = replace(choice, values={**choice.values, "against": against})
    analysis = length_views.comparison_of(choice, choice.values["against"])
    subject = f"{analysis.subject}: {choice.size}"
    heading.caption(literal(subject))
    if analysis.models["model"] == analysis.models["against"]:
        st.info("Both models are the same, so all their trees are. Choose another under *Against*.")

    signatures, analyses = list[str](), list[Any]([analysis])
    kept: list[SentenceAnalysis] = []
    if view == "shared":
        analyses = [*linking.analyses_of(choice, ["model", "against"], bar)]
        if found := word_views.measured(analyses, subject):
            word_views.show_two(found, bar)
            signatures = [results.signature for results in found]
    elif view == "metrics":
        both = metric_views.measured(choice, ["model", "against"], subject, bar)
        analyses = [metrics.analysis for metrics in both]
        if both and all(metrics.complete for metrics in both):
            metric_views.show_two(both, analysis.step, bar)
            signatures = [metrics.signature for metrics in both]
    elif view == "trees":
        steps = model_views.trees(analysis.step, bar)
        signatures = [step.signature for step in steps]
        if not is_listed(analysis):
            kept = [SentenceAnalysis.of(step, step.corpus, choice.sources) for step in steps]
    else:
        comparison = remembered(ModelComparison.read, analysis.step)
        hint = "It runs in the background, with one model in memory at a time."
        shown = comparison.within[0] if view == "beside" and comparison.within else comparison
        needed = shown if comparison.complete and not shown.complete else comparison
        length_views.offer_comparison(needed, analysis, subject, "Compare the models", hint)
        if comparison.layers:
            show = model_views.between if view == "between" else model_views.side_by_side
            show(comparison, len(choice.corpus), bar)
            signatures = [comparison.signature]
    show_notes(choice.corpus.notes())
    if signatures:
        show_signature("\n\n".join(signatures))
    reproduce.show(analyses, kept)
