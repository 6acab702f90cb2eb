"""The Languages page's figures, and the way from each down to its sentences."""

import pyarrow as pa
import streamlit as st

from core.charts import languages as charts
from core.corpus import language_name
from core.studies.comparison import Comparison
from core.studies.structure import StructureStudy

from . import url
from .figures import clickable, downloads, resampled, sample_size
from .frame import open_page
from .sentence_list import sentence_list

_ORDERS = {"distant": "Most distant", "alike": "Most alike"}


def show(comparison: Comparison, study: StructureStudy) -> None:
    languages, last = comparison.languages, comparison.layers[-1]
    means = comparison.means()
    with st.container(horizontal=True, vertical_alignment="center", gap="large"):
        layer = url.number("layer", comparison.landmarks["middle"], 0, last)
        url.bound(st.slider, "Layer", "layer", layer, min_value=0, max_value=last)
        downloads(
            {
                "distances": ("Every sentence, pair and layer", comparison.rows),
                "summary": ("Means and intervals", comparison.summary),
            }
        )
    pair = _chosen_pair(means, layer)
    count = sample_size(means, comparison.complete, len(study.corpus))

    left, right = st.columns(2)
    caption = f"Brighter is more alike. Click a cell for its sentences. {count}."
    with left.card(f"Distance at layer {layer}", caption=caption):
        clickable(
            charts.heatmap(means, languages, layer, pair),
            charts.CELL,
            f"heatmap-{'-'.join(pair)}",
            lambda cell: url.put(pair=(cell["row"], cell["column"])),
        )
    title = " and ".join(map(language_name, pair))
    with (card := right.card(title, caption="Click a sentence for its trees.")):
        order = url.segments(card.header_extras, "Order", "order", _ORDERS)
        _sentences(comparison, pair, layer, order)

    pivot = url.one_of("pivot", languages)
    summary = comparison.summary(pivot)
    caption = f"{resampled(summary)}. {count}." if len(summary) else ""
    with (card := st.card(f"Distance from {language_name(pivot)}, by layer", caption=caption)):
        names = {tag: f"From {language_name(tag)}" for tag in languages}
        box = card.header_extras.selectbox
        url.choice(box, "Pivot language", "pivot", names, label_visibility="collapsed", width=200)
        if len(summary):
            st.altair_chart(charts.layer_curves(summary, languages, layer))
        else:
            st.caption("This language has no distances yet.")

    with st.card("Low, middle and high layers", caption=f"On one colour scale. {count}."):
        multiples = charts.small_multiples(means, languages, comparison.landmarks)
        for column, chart in zip(st.columns(len(multiples)), multiples, strict=True):
            column.altair_chart(chart)


def _chosen_pair(means: pa.Table, layer: int) -> tuple[str, str]:
    """The pair in the URL if it has results, else the most distant."""
    rows = [row for row in means.to_pylist() if row["layer"] == layer]
    pairs = [(r["language_a"], r["language_b"]) for r in sorted(rows, key=lambda r: -r["mean"])]
    return url.one_of("pair", pairs + [(b, a) for a, b in pairs])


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
