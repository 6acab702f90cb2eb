"""The Languages page's figures, and the way from each down to its sentences."""

from collections.abc import Callable
from functools import partial

import pyarrow as pa
import streamlit as st

from core.charts import languages as charts
from core.corpus import language_name
from core.store.export import csv_bytes
from core.studies.comparison import Comparison
from core.studies.structure import StructureStudy

from . import url
from .frame import open_page
from .sentence_list import sentence_list
from .text import counted

_ORDERS = {"distant": "Most distant", "alike": "Most alike"}


def show(comparison: Comparison, study: StructureStudy) -> None:
    languages, last = comparison.languages, comparison.layers[-1]
    means = comparison.means()
    with st.container(horizontal=True, vertical_alignment="center", gap="large"):
        layer = url.number("layer", comparison.landmarks["middle"], 0, last)
        url.bound(st.slider, "Layer", "layer", layer, min_value=0, max_value=last)
        _downloads(comparison)
    pair = _chosen_pair(means, layer)
    count = sample_size(means)
    if not comparison.complete:
        count = f":orange[**Partial: {count} of {len(study.corpus):,}**]"

    left, right = st.columns(2)
    caption = f"Brighter is more alike. Click a cell for its sentences. {count}."
    with left.card(f"Distance at layer {layer}", caption=caption):
        st.altair_chart(
            charts.heatmap(means, languages, layer, pair),
            key=(key := f"heatmap-{'-'.join(pair)}"),
            on_select=lambda: _choose_cell(key),
            selection_mode=charts.CELL,
        )
    title = " and ".join(map(language_name, pair))
    with (card := right.card(title, caption="Click a sentence for its trees.")):
        order = url.bound(
            card.header_extras.segmented_control,
            "Order",
            "order",
            url.one_of("order", list(_ORDERS)),
            options=list(_ORDERS),
            format_func=_ORDERS.get,
            required=True,
            label_visibility="collapsed",
        )
        _sentences(comparison, pair, layer, order)

    pivot = url.one_of("pivot", languages)
    summary = comparison.summary(pivot)
    resampled = " or ".join(summary["resampled"].unique().to_pylist())
    caption = f"Means with 95% bands, from a bootstrap over {resampled}. {count}."
    with (card := st.card(f"Distance from {language_name(pivot)}, by layer", caption=caption)):
        url.bound(
            card.header_extras.selectbox,
            "Pivot language",
            "pivot",
            pivot,
            options=languages,
            format_func=lambda tag: f"From {language_name(tag)}",
            label_visibility="collapsed",
            width=200,
        )
        if len(summary):
            st.altair_chart(charts.layer_curves(summary, languages, layer))
        else:
            st.caption("This language has no distances yet.")

    with st.card("Low, middle and high layers", caption=f"On one colour scale. {count}."):
        multiples = charts.small_multiples(means, languages, comparison.landmarks)
        for column, chart in zip(st.columns(len(multiples)), multiples, strict=True):
            column.altair_chart(chart)


def sample_size(rows: pa.Table) -> str:
    counts = rows["sentences"].to_pylist()
    low, high = min(counts), max(counts)
    return "N = " + (f"{low:,} to " if low < high else "") + counted(high, "sentence")


def _chosen_pair(means: pa.Table, layer: int) -> tuple[str, str]:
    """The pair in the URL if it has results, else the most distant."""
    rows = [row for row in means.to_pylist() if row["layer"] == layer]
    pairs = [(r["language_a"], r["language_b"]) for r in sorted(rows, key=lambda r: -r["mean"])]
    return url.one_of("pair", pairs + [(b, a) for a, b in pairs])


def _choose_cell(key: str) -> None:
    for cell in st.session_state[key].selection[charts.CELL]:
        url.put(pair=(cell["row"], cell["column"]))


def _sentences(comparison: Comparison, pair: tuple[str, str], layer: int, order: str) -> None:
    rows = comparison.pair_sentences(*pair, layer)
    clicked = sentence_list(
        rows if order == "distant" else rows[::-1],
        lambda row: {
            "figure": f"{row['ted_normalized']:.3f}",
            "detail": f"No. {row['sentence']}\n{row['tokens_a']} : {row['tokens_b']} tokens",
            "lines": [(pair[0], row["text_a"]), (pair[1], row["text_b"])],
        },
        key=f"sentences-{'-'.join(pair)}-{order}",
        height=480,
    )
    if clicked is not None:
        open_page("Trees", sentence=clicked, show=pair, layer=layer)


def _downloads(comparison: Comparison) -> None:
    tables: dict[str, tuple[str, Callable[[], pa.Table]]] = {
        "distances": ("Every sentence, pair and layer", comparison.rows),
        "summary": ("Means and intervals", comparison.summary),
    }
    with st.popover("CSV", icon=":material/download:"):
        for name, (label, rows) in tables.items():
            st.download_button(
                label,
                partial(_csv, rows),
                f"{name}.csv",
                "text/csv",
                on_click="ignore",
                type="tertiary",
            )


def _csv(rows: Callable[[], pa.Table]) -> bytes:
    return csv_bytes(rows())
