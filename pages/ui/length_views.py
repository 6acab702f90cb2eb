"""The length controls: their switch, their sentence and their figures."""

import pyarrow.compute as pc
import streamlit as st

from core.charts import length as charts
from core.charts.languages import at_layer
from core.corpus import language_name
from core.studies.comparison import Comparison
from core.studies.comparison_request import ComparisonRequest

from . import url
from .engine import store
from .figures import clickable, resampled, side_by_side
from .progress import offer, start_unasked
from .text import literal, show_warnings

_ABOUT = (
    "**Floor**: the least distance that the two token counts allow. **Equal length**: the longer "
    "tree cut to the shorter's tokens. **Unrelated sentence**: the second sentence swapped for "
    "another of its language with about as many tokens."
)


def wanted() -> bool:
    return url.one_of("length_controls", [False, True])


def offer_comparison(
    comparison: Comparison, request: ComparisonRequest, subject: str, button: str, hint: str
) -> None:
    # A container of its own keeps the charts in place when the job ends.
    with st.container():
        if not comparison.complete:
            offer(request, subject, button, f"Only what is missing is computed. {hint}")
        elif request.controls and not comparison.has_controls:
            start_unasked(request, subject)
            offer(request, subject, "Measure the length controls", "They need no model.")
        if comparison.layers:
            show_warnings([note for study in request.structures for note in study.notes(store())])


def verdict(comparison: Comparison, layer: int) -> None:
    text, toggle = st.container(border=True).columns([5, 1], vertical_alignment="center")
    text.markdown(f"**Is it just length?** {literal(str(comparison.length_effect(layer)))}")
    with toggle:
        url.switch("Length controls", "length_controls", help=_ABOUT)


def show(comparison: Comparison, pair: tuple[str, str], layer: int, count: str) -> None:
    names = literal(" and ".join(map(language_name, pair)))
    places = st.columns(1 + comparison.has_controls)
    caption = f"Large dots are pairs, small ones the sentences of {names}. Grey is below the floor."
    with places[0].card("Distance against length ratio", caption=caption):
        means, sentences = comparison.means(), comparison.pair_sentences(*pair, layer)
        clickable(
            charts.against_length(at_layer(means, layer), sentences, pair),
            charts.PAIR,
            f"lengths-{'-'.join(pair)}",
            lambda mark: url.put(pair=(mark["language_a"], mark["language_b"])),
        )
    if comparison.has_controls:
        rows = comparison.controls(pair[0]).filter(pc.field("language_b") == pair[1])
        caption = (
            f"Where the paper's curve runs with the unrelated one, meaning adds nothing. {count}."
        )
        with places[1].card(f"Controls for {names}", caption=caption):
            st.altair_chart(charts.control_curves(rows, layer))
        ranges(comparison, layer, count)


def ranges(comparison: Comparison, layer: int, count: str) -> None:
    rows = comparison.controls(layer=layer)
    caption = f"{_ABOUT} {resampled(rows)}, paired for the differences. {count}."
    with st.card(f"Length controls at layer {layer}", caption=caption):
        side_by_side(charts.control_ranges(rows))
