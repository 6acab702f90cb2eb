"""The structure that languages share, the paper's tree distance, and other metrics."""

from typing import Any

import streamlit as st

from glottoscope.core.studies.compare.results import Comparison
from glottoscope.core.studies.words.settings import WordsSettings
from glottoscope.pages.ui.languages import distances, glance_views, length_views, metric_views
from glottoscope.pages.ui.settings.choice import choose
from glottoscope.pages.ui.settings.opened_run import opened_run
from glottoscope.pages.ui.shell import url
from glottoscope.pages.ui.shell.frame import page
from glottoscope.pages.ui.shell.stored import remembered
from glottoscope.pages.ui.shell.text import literal, show_notes, show_signature
from glottoscope.pages.ui.widgets import reproduce
from glottoscope.pages.ui.words import linking
from glottoscope.pages.ui.words import views as word_views

VIEWS = {
    "shared": "Shared structure",
    "parses": "Parses",
    "distance": "Tree distance",
    "metrics": "Other metrics",
    "glance": "At a glance",
}

with page("Languages") as heading:
    choice = (opened := opened_run("Languages")) or choose()
    subject = f"{choice.model.label} on {choice.corpus.name}: {choice.size}"
    heading.caption(literal(subject))
    bar = st.container(horizontal=True, vertical_alignment="center", gap="small")
    # Only the tree distance has a unit, which "Change settings" takes along from its run.
    of_distances = (
        not isinstance(opened.run.settings, WordsSettings) if opened else url.text("unit")
    )
    views = {
        name: label for name, label in VIEWS.items() if name != "parses" or choice.corpus.parses
    }
    view = url.segments(bar, "View", "view", views, "distance" if of_distances else "shared")

    signature, analyses = "", list[Any]()
    if view in ("shared", "parses"):
        analyses += linking.analyses_of(choice, ["model"], bar)
        for results in word_views.measured(analyses, subject):
            paired = view == "shared" and results.pairs
            (word_views.show_pairs if paired else word_views.show_parses)(results, bar)
            show_notes(results.word_steps.trees.left_out())
            signature = results.signature
    elif view == "distance":
        analyses.append(analysis := length_views.comparison_of(choice, None))
        comparison = remembered(Comparison.read, analysis.step)
        hint = "It runs in the background, and the charts fill in as it goes."
        length_views.offer_comparison(comparison, analysis, subject, "Compare the languages", hint)
        if comparison.layers:
            distances.show(comparison, len(choice.corpus), analysis.trees.unit, bar)
            signature = comparison.signature
    else:
        for metrics in metric_views.measured(choice, ["model"], subject, bar):
            analyses.append(metrics.analysis)
            if metrics.comparison is None:
                metric_views.show_without_trees(metrics, bar)
            elif metrics.comparison.layers:
                show = glance_views.show if view == "glance" else metric_views.show_one
                show(metrics, metrics.comparison, bar)
            else:
                continue
            show_notes(metrics.notes)
            signature = metrics.signature
    show_notes(choice.corpus.notes())
    if signature:
        show_signature(signature)
    reproduce.show(analyses)
