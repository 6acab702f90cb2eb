"""The Ablation page's figures, and the way from each point down to its sentences."""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from glottoscope.core.charts import ablation as charts
from glottoscope.core.studies.sweep.figures import SweepFigures
from glottoscope.core.studies.sweep.results import FLAGS, Sweep
from glottoscope.core.studies.sweep.tables import sweep_tables
from glottoscope.core.studies.translation.step import NONE, TranslationStep

from ..settings.opened_run import how_to
from ..shell import url
from ..shell.text import literal
from ..widgets.figures import Click, as_latex, downloads, show_figure
from ..widgets.sentence_list import Entry, sentence_list
from .form import pair_box

_GROUPS = {"all": "All", "good": "Good baselines", "bad": "Bad baselines"}


def show(results: Sweep, step: TranslationStep, controls: DeltaGenerator) -> None:
    done = set(results.frame["target"] + "/" + results.frame["axis"])
    pair = pair_box(controls, step, done)
    group = url.segments(controls, "Sentences", "group", _GROUPS)
    with controls:
        downloads(
            {
                "sweep": ("Every sentence and dose", results.rows),
                "summary": ("Means and intervals", lambda: results.summary(group)),
                "controls": (
                    "Ablation minus each control",
                    lambda: results.against_controls(group),
                ),
                "cosines": ("Cosines between the axes", results.axis_cosines),
                "trends": ("Slopes", lambda: results.trends(group)),
                "asymmetry": ("Forward minus reversed", lambda: results.asymmetry(group)),
            },
            as_latex(lambda: sweep_tables(results, f"{step.model.label} on {step.corpus.name}")),
        )
    if warning := results.poor_baselines.get(pair.target):
        st.warning(literal(warning), icon=":material/warning:")
    figures = SweepFigures(results, step, group)
    if not (own := figures.own(pair).to_pylist()):
        st.caption("No sentence is in this group: the baselines all have the same score.")
        return
    if group != "all":
        st.caption(
            ":material/warning: The groups are chosen by baseline score, so some of their "
            "difference is regression to the mean: any change tends to lower the good and raise "
            "the bad. Compare with the random control."
        )
    names = figures.names(pair)
    points = [(row["control"], row["alpha"]) for row in own if row["alpha"]]
    control, alpha = point = url.one_of("point", points, (NONE, results.alphas[-1]))

    left, right = st.columns(2)
    click = Click(
        charts.POINT,
        f"doses-{pair.name}-{control}-{alpha}",
        lambda mark: url.put(point=(mark["control"], float(mark["alpha"]))),
        "Click a point for its sentences.",
    )
    show_figure(figures.doses(pair, point), left, click)
    caption = "The most harmed first." + " Click one for the demo." * (control == NONE)
    with right.card(literal(f"{names[control]}, alpha {alpha:g}"), caption=caption):
        clicked = sentence_list(
            results.point_sentences(pair.name, control, alpha, group),
            lambda row: _entry(row, results.digits),
            key=f"outputs-{pair.name}-{control}-{alpha}-{group}",
            height=490,
            clickable=control == NONE,
        )
        if clicked is not None:
            url.put(view="demo", source="corpus", sentence=clicked, alpha=alpha)
            st.rerun()

    if drawn := [f for f in (figures.against_controls(pair), figures.cosines(pair)) if f.charts]:
        for figure, column in zip(drawn, st.columns(2), strict=False):
            show_figure(figure, column)
    left, right = st.columns(2)
    show_figure(figures.output_languages(pair, control), left)
    show_figure(figures.damage(pair), right)
    trends, caption = figures.trends(pair)
    cells = [{name: literal(cell) for name, cell in row.items()} for row in trends]
    st.card("Trends and flags", caption=caption).table(cells, border="horizontal")
    if len(step.pairs) > 1:
        left, right = st.columns(2)
        show_figure(figures.all_pairs(), left)
        card = show_figure(asymmetry := figures.asymmetry(), right)
        if not asymmetry.charts and (advice := how_to("turn on *Add each pair's reverse*")):
            card.caption(advice)


def _entry(row: dict[str, Any], digits: str) -> Entry:
    flags = [flag.replace("_", " ") for flag in FLAGS if row[flag]]
    return {
        "figure": f"{row['delta']:+{digits}}",
        "detail": "\n".join(
            [f"No. {row['sentence']}", f"in {row['output_language'] or '?'}", *flags]
        ),
        "lines": [("source", row["source"]), ("before", row["baseline"]), ("after", row["output"])],
    }
