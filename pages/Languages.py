"""Tree edit distances between languages, and the metrics to read them beside."""

import streamlit as st

from core.studies.comparison import Comparison
from core.studies.comparison_request import ComparisonRequest
from core.studies.run_listing import RunRequest
from pages.ui import distances, glance_views, length_views, metric_views, reproduce, url
from pages.ui.choice import choose
from pages.ui.frame import page
from pages.ui.opened_run import opened_run
from pages.ui.stored import remembered
from pages.ui.text import literal, show_notes, show_signature

VIEWS = {"distance": "Tree distance", "metrics": "Other metrics", "glance": "At a glance"}

with page("Languages"):
    choice = opened_run("Languages") or choose()
    subject = f"{choice.model.label} on {choice.corpus.name}: {choice.size}"
    st.caption(literal(subject))
    bar = st.container(horizontal=True, vertical_alignment="center", gap="small")
    view = url.segments(bar, "View", "view", VIEWS)

    signature, requests = None, list[RunRequest]()
    if view == "distance":
        request = ComparisonRequest(choice.structure(), controls=length_views.wanted())
        requests.append(request)
        comparison = remembered(Comparison.read, request)
        hint = "It runs in the background, and the charts fill in as it goes."
        length_views.offer_comparison(comparison, request, subject, "Compare the languages", hint)
        if comparison.layers:
            distances.show(comparison, len(choice.corpus), bar)
            signature = comparison.signature
    else:
        for metrics in metric_views.measured(choice, [choice.model], subject, bar):
            requests.append(metrics.request)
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
    reproduce.show(requests)
