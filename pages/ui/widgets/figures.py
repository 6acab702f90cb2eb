"""What the pages' figures share: their cards, clicks, controls and downloads."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import altair as alt
import pandas as pd
import pyarrow as pa
import streamlit as st
from streamlit.dataframe_util import convert_anything_to_arrow_bytes

from glottoscope.core.charts.spec import with_rows
from glottoscope.core.corpus import language_name
from glottoscope.core.figures.figure import Chart, Figure, Sample, titled
from glottoscope.core.figures.figure import resampled as resampled
from glottoscope.core.figures.files import FORMATS, figure_file
from glottoscope.core.figures.table import Table, latex
from glottoscope.core.keys import bytes_key
from glottoscope.core.store.export import csv_bytes
from glottoscope.core.structure.sentence_trees import SentenceTrees
from glottoscope.core.studies.compare.results import Comparison
from glottoscope.core.studies.series.results import Series
from glottoscope.core.studies.words.results import SharedStructure

from ..runs.keeping import keeping
from ..shell import presenting, url
from ..shell.stored import recalled
from ..shell.text import literal


class Click(NamedTuple):
    """Let `key` change with what is chosen, so that every next click is news."""

    selection: str
    key: str
    on_click: Callable[[dict[str, Any]], None]
    hint: str


def show_figure(figure: Figure, place: Any = st, click: Click | None = None) -> Any:
    """A card with the charts, how to read them, and their files. Returns it, for more controls."""
    caption = [literal(figure.about), f"{_marked(figure.sample)}." if figure.sample else ""]
    caption += [click.hint] if click and figure.charts else []
    with (card := place.card(literal(figure.title), caption=" ".join(filter(None, caption)))):
        if click and figure.charts:
            first, *others = _columns(len(figure.charts))
            _clickable(figure.charts[0], click, first)
            for column, chart in zip(others, figure.charts[1:], strict=True):
                column.vega_lite_chart(_drawn(chart))
        elif figure.charts:
            side_by_side(figure.charts)
        with st.container(
            horizontal=True, vertical_alignment="center", key=f"reading-{figure.name}"
        ):
            st.caption(literal(figure.reading))
            if figure.charts:
                _save_menu(figure)
    return card


def _save_menu(figure: Figure) -> None:
    with st.popover("Save", type="tertiary", size="small", key=f"save-{figure.name}"):
        for kind in FORMATS:
            st.download_button(
                "Its rows, as CSV" if kind == "csv" else kind.upper(),
                keeping(partial(figure_file, figure, kind)),
                f"{figure.name}.{kind}",
                key=f"save-{figure.name}-{kind}",
                on_click="ignore",
                type="tertiary",
            )


def sample_size(rows: pa.Table, complete: bool, wanted: int) -> str:
    """N for a caption, from a table's `sentences`."""
    return _marked(Sample.of(rows, complete, wanted))


def _marked(sample: Sample) -> str:
    return str(sample) if sample.complete else f":orange[**{sample}**]"


def _clickable(chart: Chart, click: Click, place: Any) -> None:
    selection, key, on_click, _ = click

    def clicked() -> None:
        for mark in st.session_state[key].selection[selection]:
            on_click(mark)

    place.vega_lite_chart(_drawn(chart), key=key, on_select=clicked, selection_mode=selection)


def side_by_side(charts: Sequence[Chart], titles: Sequence[str] = ()) -> None:
    for column, chart in zip(_columns(len(charts)), titled(charts, titles), strict=True):
        column.vega_lite_chart(_drawn(chart))


def _columns(count: int) -> Sequence[Any]:
    """Each container takes the browser time, so a single chart gets none."""
    return st.columns(count) if count > 1 else [st]


def _drawn(chart: Chart) -> dict[str, Any]:
    return recalled(_specification, chart, presenting.is_on())


def _specification(chart: Chart, large: bool) -> dict[str, Any]:
    """As `st.altair_chart` makes it on every rerun, but without checking it against the schema."""
    datasets = {}

    def named(rows: pd.DataFrame) -> alt.NamedData:
        content = convert_anything_to_arrow_bytes(rows)
        datasets[name := bytes_key(content)] = content
        return alt.NamedData(name)

    spec = with_rows(presenting.fitted(chart, large), named).to_dict(validate=False)
    spec["config"].pop("view", None)  # Altair's default sizes
    return spec | {"datasets": datasets}


def layer_slider(results: Comparison | SharedStructure | Series | SentenceTrees) -> int:
    last = results.layers[-1]
    layer = url.number("layer", math.ceil(last / 2), 0, last)
    return url.bound(st.slider, "Layer", "layer", layer, min_value=0, max_value=last)


def pivot_box(place: Any, languages: Sequence[str], before: str = "From") -> str:
    names = {tag: f"{before} {language_name(tag)}" for tag in languages}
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
            st.download_button(
                label, keeping(make), name, on_click="ignore", type="tertiary", help=name
            )


def as_latex(
    tables: Callable[[], Sequence[Table]], label: str = "The papers' tables"
) -> dict[str, tuple[str, Callable[[], bytes]]]:
    """For the `files` of `downloads`."""
    return {"tables.tex": (f"{label}, as LaTeX", lambda: latex(tables()).encode())}


def _csv(rows: Callable[[], pa.Table]) -> bytes:
    return csv_bytes(rows())
