"""Tree distance against the other metrics, and the clusterings of the languages."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.charts import glance as charts
from core.corpus import language_name
from core.studies.comparison import Comparison
from core.studies.glance import BESIDE, MIN_LANGUAGES, TREES
from core.studies.metrics import Metrics
from core.studies.metrics_request import LABELS

from .figures import sample_size
from .metric_views import controls
from .text import literal

_CLUSTERED_BY = {
    TREES: ("By tree distance", "Normalised distance"),
    "cosine": ("By mean state", "1 − cosine"),
    "syntactic": ("By syntax", "Syntactic distance"),
}


def show(metrics: Metrics, comparison: Comparison, bar: DeltaGenerator) -> None:
    pivot, layer = controls(metrics, comparison, bar)
    glance, languages = metrics.glance(pivot, layer), metrics.languages
    if not len(glance.points):
        st.caption("This language has no distances yet.")
        return
    st.caption(
        f"Each dot is a language: its tree distance from {literal(language_name(pivot))} at layer "
        f"{layer}, with its 95% interval, against another metric. ρ is their rank correlation, "
        f"which over so few languages is only a hint. "
        f"{sample_size(glance.points, metrics.complete)}."
    )
    correlations = glance.correlations()
    with st.grid(3):
        for metric in sorted(BESIDE, key=lambda name: name not in correlations):
            label, rho = LABELS[metric][0], correlations.get(metric)
            with st.card(label if rho is None else f"{label} :gray[&ensp;ρ = {rho:+.2f}]"):
                if metric in correlations:
                    st.altair_chart(charts.against_metric(glance.points, metric, label, languages))
                elif reason := metrics.unavailable.get(metric):
                    st.caption(literal(f"Not available. {reason}"))
                elif metric not in metrics.names:
                    st.caption("Not measured. Turn it on under *Measure*, above.")
                else:
                    st.caption("There is no value for these languages yet.")

    st.header("How the languages cluster")
    if not (clusterings := glance.clusterings()):
        st.caption(f"It takes {MIN_LANGUAGES} languages with distances between them all.")
        return
    st.caption("Average linkage: two groups join at the mean distance between their languages.")
    with st.grid(3):
        for name, clustering in clusterings.items():
            title, measure = _CLUSTERED_BY[name]
            with st.card(title):
                st.altair_chart(charts.dendrogram(clustering, measure, languages))
