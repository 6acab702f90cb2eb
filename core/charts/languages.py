"""Charts of the distances between languages (structure paper, Figures 5-7 and 14)."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import altair as alt
import pandas as pd
import pyarrow as pa

from ..corpus import language_name
from .marks import banded_lines, coloured, frame, layer_axis, named_colours, rule

CELL = "cell"  # the name of the heatmap's selection
_DISTANCE = "Normalised distance"
_LABELLED_UP_TO = 12


def heatmap(
    means: pa.Table, languages: Sequence[str], layer: int, chosen: tuple[str, str] | None = None
) -> alt.LayerChart:
    """Each pair's mean at one layer, from `Comparison.means`. Its cells can be clicked."""
    cells = _cells(means, [layer])
    domain = _span(cells["mean"])
    cells = cells.assign(chosen=(cells["row"] + " " + cells["column"]) == " ".join(chosen or ()))
    grid = _grid(cells, languages, named=True)
    click = alt.selection_point(CELL, fields=["row", "column"], toggle=False, clear=False)
    layers = [_squares(grid, domain, "pointer").add_params(click)]
    if len(languages) <= _LABELLED_UP_TO:
        layers.append(_values(grid, domain, ".3f" if len(languages) <= 8 else ".2f"))
    # Only a stroke, so that it does not take the clicks of the cell below.
    outline = grid.transform_filter(alt.datum.chosen).mark_rect(filled=False, aria=False)
    layers.append(outline.encode(stroke=alt.value("#ff3d71"), strokeWidth=alt.value(3)))
    return alt.LayerChart(layer=layers, height=min(max(48 * len(languages), 380), 560) + 90)


def small_multiples(
    means: pa.Table, languages: Sequence[str], layers: Mapping[str, int]
) -> list[alt.LayerChart]:
    """A heatmap for each of `layers`, by its name, all on one colour scale."""
    cells = _cells(means, list(layers.values()))
    domain = _span(cells["mean"])
    charts = []
    for name, layer in layers.items():
        grid = _grid(cells[cells["layer"] == layer], languages, named=False)
        marks = [_squares(grid, domain, "default")]
        if len(languages) <= 8:
            marks.append(_values(grid, domain, ".2f", size=10))
        title = alt.Title(f"{name.capitalize()}: layer {layer}", fontSize=13)
        charts.append(alt.LayerChart(layer=marks, height=380, title=title))
    return charts


def layer_curves(summary: pa.Table, languages: Sequence[str], layer: int) -> alt.LayerChart:
    """Distance from the pivot by layer with 95% bands, from `Comparison.summary(pivot)`."""
    rows = frame(summary)
    colour = coloured(named_colours(languages, rows["language_b"].tolist()))
    rows = rows.assign(series=rows["language_b"].map(language_name))
    lines = banded_lines(rows, layer_axis(int(rows["layer"].max())), "mean", _DISTANCE, colour)
    return alt.LayerChart(layer=[rule(x=layer), *lines], height=360)


def _cells(means: pa.Table, layers: list[int]) -> pd.DataFrame:
    """Each pair on both sides of the diagonal."""
    rows = means.to_pandas().query("layer in @layers")
    sides = [
        rows.assign(
            row=rows[f"language_{first}"],
            column=rows[f"language_{second}"],
            row_tokens=rows[f"tokens_{first}"],
            column_tokens=rows[f"tokens_{second}"],
        )
        for first, second in ("ab", "ba")
    ]
    cells = pd.concat(sides, ignore_index=True)
    return cells.assign(
        row_name=cells["row"].map(language_name), column_name=cells["column"].map(language_name)
    )


def _span(values: pd.Series) -> list[float]:
    low, high = float(values.min()), float(values.max())
    return [low, high] if high > low else [low - 0.05, high + 0.05]


def _grid(cells: pd.DataFrame, languages: Sequence[str], *, named: bool) -> alt.Chart:
    labels = [language_name(tag) for tag in languages] if named else list(languages)
    axis: dict[str, Any] = {"domain": False, "ticks": False, "labelOverlap": False, "grid": False}
    angle = 0 if max(map(len, languages)) * len(languages) <= 36 else -90
    return alt.Chart(cells).encode(
        x=alt.X(
            "column:N",
            title=None,
            scale=alt.Scale(domain=list(languages), paddingInner=0.04),
            axis=alt.Axis(orient="top", labelAngle=angle, **axis),
        ),
        y=alt.Y(
            "row_name:N" if named else "row:N",
            title=None,
            scale=alt.Scale(domain=labels, paddingInner=0.04),
            axis=alt.Axis(labelFlush=False, **axis),
        ),
    )


def _squares(
    grid: alt.Chart, domain: list[float], cursor: Literal["default", "pointer"]
) -> alt.Chart:
    key = alt.Legend(orient="bottom", format=".2f", gradientThickness=8, gradientLength=180)
    return grid.mark_rect(cornerRadius=2, cursor=cursor).encode(
        # Brighter is nearer, as in the paper.
        color=alt.Color(
            "mean:Q",
            title=_DISTANCE,
            scale=alt.Scale(scheme="viridis", reverse=True, domain=domain),
            legend=key,
        ),
        tooltip=[
            alt.Tooltip("row_name:N", title="Row"),
            alt.Tooltip("column_name:N", title="Column"),
            alt.Tooltip("mean:Q", title="Mean", format=".3f"),
            alt.Tooltip("sentences:Q", title="N"),
            alt.Tooltip("row_tokens:Q", title="Mean tokens, row", format=".1f"),
            alt.Tooltip("column_tokens:Q", title="Mean tokens, column", format=".1f"),
        ],
    )


def _values(grid: alt.Chart, domain: list[float], digits: str, size: int = 12) -> alt.Chart:
    dark = alt.datum.mean > sum(domain) / 2
    return grid.mark_text(fontSize=size, aria=False).encode(
        text=alt.Text("mean:Q", format=digits),
        color=alt.when(dark).then(alt.value("white")).otherwise(alt.value("#10141b")),
    )
