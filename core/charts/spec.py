"""A chart as a Vega-Lite specification that holds its own rows, to draw outside the dashboard."""

import json
from collections.abc import Callable
from typing import Any

import altair as alt
import pandas as pd

from ..keys import content_key

FONT = "Arial, Helvetica, Liberation Sans, sans-serif"
# For `style`: the colours of titles, of labels and of lines.
LIGHT = {"ink": "#1c2430", "muted": "#4d5664", "line": "#dde2e9"}
DARK = {"ink": "#fafafa", "muted": "#b9c1cc", "line": "#2e3746"}


def style(ink: str, muted: str, line: str) -> dict[str, Any]:
    """A Vega-Lite configuration, close to the dashboard's look."""
    text = {"labelColor": muted, "titleColor": muted, "titleFontWeight": 400}
    text |= {"labelFontSize": 12, "titleFontSize": 13}
    return {
        "font": FONT,
        "view": {"stroke": None},
        "title": {"color": ink, "anchor": "start"},
        "axis": text | dict.fromkeys(["gridColor", "domainColor", "tickColor"], line),
        "legend": text,
    }


def specification(chart: Any) -> dict[str, Any]:
    """Altair's own way to embed rows is a global setting, which a page's thread may be changing."""
    datasets: dict[str, Any] = {}

    def named(frame: pd.DataFrame) -> alt.NamedData:
        rows = frame.to_json(orient="records")
        datasets[name := content_key(rows)] = json.loads(rows)
        return alt.NamedData(name)

    spec = with_rows(chart, named).to_dict(validate=False)
    spec.pop("config", None)
    return spec | {"datasets": datasets}


def with_rows(chart: Any, change: Callable[[pd.DataFrame], Any]) -> Any:
    """A copy of `chart` in which each data frame is replaced by what `change` makes of it."""
    chart = chart.copy(deep=False)
    if isinstance(chart.data, pd.DataFrame):
        chart.data = change(chart.data)
    for group in ("layer", "hconcat", "vconcat"):
        if isinstance(parts := getattr(chart, group, None), list):
            setattr(chart, group, [with_rows(part, change) for part in parts])
    return chart
