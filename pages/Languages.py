"""Tree edit distances between languages, and the metrics to read them beside."""

from typing import Any

import streamlit as st

from glottoscope.core.studies.compare.results import Comparison
from glottoscope.pages.ui.languages import distances, glance_views, length_views, metric_views
from glottoscope.pages.ui.settings.choice import choose
from glottoscope.pages.ui.settings.opened_run import opened_run
from glottoscope.pages.ui.shell import url
from glottoscope.pages.ui.shell.frame import page
from glottoscope.pages.ui.shell.stored import remembered
from glottoscope.pages.ui.shell.text import literal, show_notes, show_signature
from glottoscope.pages.ui.widgets import reproduce

VIEWS = {"distance": "Tree distance", "metrics": "Other metrics", "glance": "At a glance"}

with page("Languages"):
    choice = opened_run("Languages") or choose()
    subject = f"{choice.model.label} on {choice.corpus.name}: {choice.size}"
    st.caption(literal(subject))
    bar = st.container(horizontal=True, vertical_alignment="center", gap="small")
    view = url.segments(bar, "View", "view", VIEWS)

    signature, analyses = None, list[Any]()
    if view == "distance":
        analyses.append(analysis := length_views.comparison_of(choice, None))
        comparison = remembered(Comparison.read, analysis.step)
        hint = "It runs in the background, and the charts fill in as it goes."
        length_views.offer_comparison(comparison, analysis, subject, "Compare the languages", hint)
        if comparison.layers:
            distances.show(comparison, len(choice.corpus), bar)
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
