"""A chart as a Vega-Lite specification that holds its own rows, to draw outside the dashboard."""

import json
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

    def detached(part: Any) -> Any:
        part = part.copy(deep=False)
        if isinstance(part.data, pd.DataFrame):
            rows = part.data.to_json(orient="records")
            datasets[name := content_key(rows)] = json.loads(rows)
            part.data = alt.NamedData(name)
        for group in ("layer", "hconcat", "vconcat"):
            if isinstance(children := getattr(part, group, None), list):
                setattr(part, group, [detached(child) for child in children])
        return part

    spec = detached(chart).to_dict(validate=False)
    spec.pop("config", None)
    return spec | {"datasets": datasets}
