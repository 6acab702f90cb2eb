"""The length controls: their switch, their sentence and their figures."""

import streamlit as st

from glottoscope.core.charts import length as charts
from glottoscope.core.studies.compare.analysis import CompareAnalysis
from glottoscope.core.studies.compare.figures import DistanceFigures
from glottoscope.core.studies.compare.results import Comparison

from ..shell import url
from ..shell.engine import store
from ..shell.progress import offer, start_unasked
from ..shell.text import literal, show_warnings
from ..widgets.figures import Click, show_figure

_ABOUT = (
    "**Floor**: the least distance that the two token counts allow. **Equal length**: the longer "
    "tree cut to the shorter's tokens. **Unrelated sentence**: the second sentence swapped for "
    "another of its language with about as many tokens."
)


def wanted() -> bool:
    return url.one_of("length_controls", [False, True])


def offer_comparison(
    comparison: Comparison, request: CompareAnalysis, subject: str, button: str, hint: str
) -> None:
    # A container of its own keeps the charts in place when the job ends.
    with st.container():
        if not comparison.complete:
            offer(request, subject, button, f"Only what is missing is computed. {hint}")
        elif request.controls and not comparison.has_controls:
            start_unasked(request, subject)
            hint = "They need no model, and take seconds."
            offer(request, subject, "Measure the length controls", hint, timed=False)
        if comparison.layers:
            show_warnings([note for step in request.structures for note in step.notes(store())])


def verdict(comparison: Comparison, layer: int) -> None:
    effect = literal(str(comparison.length_effect(layer)))
    with st.container(
        border=True, horizontal=True, vertical_alignment="center", gap="medium", key="verdict"
    ):
        st.markdown(f"**Is it just length?** {effect}", width="stretch")
        url.switch("Length controls", "length_controls", help=_ABOUT)


def show_lengths(figures: DistanceFigures, pair: tuple[str, str], layer: int) -> None:
    controlled = figures.comparison.has_controls
    places = st.columns(1 + controlled)
    click = Click(
        charts.PAIR,
        f"lengths-{'-'.join(pair)}",
        lambda mark: url.put(pair=(mark["language_a"], mark["language_b"])),
        "",
    )
    show_figure(figures.against_length(pair, layer), places[0], click)
    if controlled:
        show_figure(figures.control_curves(pair, layer), places[1])
        show_ranges(figures, layer)


def show_ranges(figures: DistanceFigures, layer: int) -> None:
    show_figure(figures.control_ranges(layer)).caption(_ABOUT)


def show(comparison: Comparison, pair: tuple[str, str], layer: int, count: str = "") -> None:
    """`show_lengths` for a comparison. The figures count their own sentences."""
    show_lengths(DistanceFigures(comparison), pair, layer)


def ranges(comparison: Comparison, layer: int, count: str = "") -> None:
    """`show_ranges` for a comparison."""
    show_ranges(DistanceFigures(comparison), layer)
