"""What the pages' figures share: sample sizes, clicks, controls and downloads."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import altair as alt
import pyarrow as pa
import streamlit as st

from core.corpus import language_name
from core.store.export import csv_bytes
from core.studies.comparison import Comparison

from . import url
from .text import counted


def sample_size(rows: pa.Table, complete: bool, wanted: int | None = None) -> str:
    """N for a caption, from a table's `sentences`."""
    counts = rows["sentences"].to_pylist()
    low, high = min(counts), max(counts)
    size = "N\xa0=\xa0" + (f"{low:,} to " if low < high else "") + counted(high, "sentence")
    whole = f" of {wanted:,}" if wanted else ""
    return size if complete else f":orange[**Partial: {size}{whole}**]"


def resampled(rows: pa.Table) -> str:
    return "95% bands from a bootstrap over " + " or ".join(rows["resampled"].unique().to_pylist())


def clickable(
    chart: alt.LayerChart, selection: str, key: str, on_click: Callable[[dict[str, Any]], None]
) -> None:
    """Draw `chart`. Let `key` change with what is chosen, so that every next click is news."""

    def clicked() -> None:
        for mark in st.session_state[key].selection[selection]:
            on_click(mark)

    st.altair_chart(chart, key=key, on_select=clicked, selection_mode=selection)


def side_by_side(charts: Sequence[alt.LayerChart], titles: Sequence[str] = ()) -> None:
    for number, (column, chart) in enumerate(zip(st.columns(len(charts)), charts, strict=True)):
        titled = {"title": alt.Title(titles[number], fontSize=13)} if titles else {}
        column.altair_chart(chart.properties(**titled))


def layer_slider(comparison: Comparison) -> int:
    last = comparison.layers[-1]
    layer = url.number("layer", comparison.landmarks["middle"], 0, last)
    return url.bound(st.slider, "Layer", "layer", layer, min_value=0, max_value=last)


def pivot_box(place: Any, languages: Sequence[str]) -> str:
    names = {tag: f"From {language_name(tag)}" for tag in languages}
    return url.choice(
        place.selectbox, "Pivot language", "pivot", names, label_visibility="collapsed", width=165
    )


def downloads(
    tables: Mapping[str, tuple[str, Callable[[], pa.Table]]],
    files: Mapping[str, tuple[str, Callable[[], bytes]]] = {},
) -> None:
    """A menu of CSV `tables` and other `files`: file name -> label and maker."""
    makers: dict[str, tuple[str, Callable[[], bytes]]] = {
        f"{name}.csv": (label, partial(_csv, rows)) for name, (label, rows) in tables.items()
    }
    with st.popover("Download", icon=":material/download:"):
        for name, (label, make) in {**makers, **files}.items():
            st.download_button(label, make, name, on_click="ignore", type="tertiary", help=name)


def _csv(rows: Callable[[], pa.Table]) -> bytes:
    return csv_bytes(rows())
