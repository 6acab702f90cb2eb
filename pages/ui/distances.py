"""The Languages page's distances, and the way from each down to its sentences."""

from collections.abc import Callable

import pyarrow as pa
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.charts import languages as charts
from core.charts.length import VIEW_NAMES
from core.corpus import language_name
from core.store.structure import PAPER, UNRELATED
from core.studies.comparison import Comparison

from . import length_views, url
from .figures import (
    clickable,
    downloads,
    layer_slider,
    pivot_box,
    resampled,
    sample_size,
    side_by_side,
)
from .frame import open_page
from .sentence_list import sentence_list
from .text import literal

_ORDERS = {"distant": "Most distant", "alike": "Most alike"}


def show(comparison: Comparison, wanted: int, bar: DeltaGenerator) -> None:
    languages, means = comparison.languages, comparison.means()
    with bar:
        layer = layer_slider(comparison)
        downloads(tables(comparison))
    pair = _chosen_pair(means, layer)
    count = sample_size(means, comparison.complete, wanted)
    length_views.verdict(comparison, layer)

    left, right = st.columns(2)
    caption = f"Brighter is more alike. Click a cell for its sentences. {count}."
    with (card := left.card(f"Distance at layer {layer}", caption=caption)):
        view = _view_box(card.header_extras, comparison)
        shown = means if view == PAPER else comparison.means(view)
        if len(shown):
            clickable(
                charts.heatmap(shown, languages, layer, pair),
                charts.CELL,
                f"heatmap-{'-'.join(pair)}",
                lambda cell: url.put(pair=(cell["row"], cell["column"])),
            )
        else:
            st.caption("It takes two different sentences in a language.")
    with right:
        sentences(
            comparison.pair_sentences(*pair, layer, view),
            pair,
            lambda sentence: open_page("Trees", sentence=sentence, show=pair, layer=layer),
            "its trees beside its true translation's" if view == UNRELATED else "its trees",
        )
    length_views.show(comparison, pair, layer, count)

    pivot = url.one_of("pivot", languages)
    summary = comparison.summary(pivot)
    caption = f"{resampled(summary)}. {count}." if len(summary) else ""
    with (card := st.card(f"Distance from {language_name(pivot)}, by layer", caption=caption)):
        pivot_box(card.header_extras, languages)
        if len(summary):
            st.altair_chart(*charts.layer_curves([summary], languages, [layer]))
        else:
            st.caption("This language has no distances yet.")

    with st.card("Low, middle and high layers", caption=f"On one colour scale. {count}."):
        panels = {
            f"{name.capitalize()}: layer {at}": charts.at_layer(means, at)
            for name, at in comparison.landmarks.items()
        }
        side_by_side(charts.small_multiples(panels, languages))


def tables(comparison: Comparison) -> dict[str, tuple[str, Callable[[], pa.Table]]]:
    """For `downloads`."""
    controls = {"length-controls": ("Length controls", comparison.controls)}
    return {
        "distances": ("Every sentence and layer", comparison.rows),
        "summary": ("Means and intervals", comparison.summary),
        **(controls if comparison.has_controls else {}),
    }


def sentences(
    rows: pa.Table,
    pair: tuple[str, str],
    on_click: Callable[[int], None],
    leads_to: str = "its trees",
) -> None:
    """A card with `Comparison.pair_sentences`. Between models, a pair is one language."""
    sides = dict(zip(pair, ("text_a", "text_b"), strict=True))
    title = literal(" and ".join(map(language_name, sides)))
    with (card := st.card(title, caption=f"Click a sentence for {leads_to}.")):
        order = url.segments(card.header_extras, "Order", "order", _ORDERS)
        clicked = sentence_list(
            rows if order == "distant" else rows[::-1],
            lambda row: {
                "figure": f"{row['ted_normalized']:.3f}",
                "detail": f"No. {row['sentence']}\n{row['tokens_a']} : {row['tokens_b']} tokens",
                "lines": [(tag, row[text]) for tag, text in sides.items()],
            },
            key=f"sentences-{'-'.join(pair)}-{order}",
            height=480,
        )
    if clicked is not None:
        on_click(clicked)


def _view_box(place: DeltaGenerator, comparison: Comparison) -> str:
    if not comparison.has_controls:
        return PAPER
    box = place.selectbox
    return url.choice(
        box, "Cells show", "cells", VIEW_NAMES, label_visibility="collapsed", width=190
    )


def _chosen_pair(means: pa.Table, layer: int) -> tuple[str, str]:
    """The pair in the URL if it has results, else the most distant."""
    rows = charts.at_layer(means, layer).to_pylist()
    pairs = [(r["language_a"], r["language_b"]) for r in sorted(rows, key=lambda r: -r["mean"])]
    return url.one_of("pair", pairs + [(b, a) for a, b in pairs])
