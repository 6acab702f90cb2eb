"""One sentence's trees at one layer, as arcs over its tokens."""

from collections.abc import Mapping

import altair as alt
import numpy as np
import pandas as pd
import pyarrow as pa

from ..corpus import language_name
from ..store.export import signed_table
from ..structure.sentence_trees import SentenceTrees
from .palette import language_colours

_TURN = np.linspace(0, np.pi, 17)


def token_rows(trees: Mapping[str, SentenceTrees], layer: int) -> pa.Table:
    """A row for each token in each language, with its head."""
    rows = [
        {"language": tag, "layer": layer, "position": position, "token": token, "head": int(head)}
        for tag, own in trees.items()
        for position, (token, head) in enumerate(zip(own.tokens, own.at(layer), strict=True))
    ]
    return signed_table(rows, next(iter(trees.values())).signature)


def arc_diagram(rows: pa.Table, language: str, languages: list[str]) -> alt.LayerChart:
    """One language's `token_rows`."""
    tokens = rows.drop_columns("signature").to_pandas()
    tokens = tokens[tokens["language"] == language]
    arcs = pd.DataFrame(
        {
            "position": position,
            "step": step,
            "x": head + (position - head) * (1 - np.cos(angle)) / 2,
            "y": np.sqrt(position - head) * np.sin(angle),
        }
        for position, head in zip(tokens["position"], tokens["head"], strict=True)
        for step, angle in enumerate(_TURN)
    )
    top = max(1, arcs["y"].max())
    across = alt.Scale(domain=[-0.6, len(tokens) - 0.4], nice=False)
    y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[-0.25 * top, top], nice=False))
    colour = language_colours(languages)[language]
    lines = alt.Chart(arcs).mark_line(color=colour, strokeWidth=1.6, interpolate="cardinal")
    places = alt.Chart(tokens.assign(x=tokens["position"], y=0))
    marks = [
        lines.encode(detail="position:N", order="step:Q"),
        places.mark_circle(color=colour, opacity=1, size=36),
        places.mark_text(angle=320, align="right", dx=-6, dy=6, color="gray", fontSize=12).encode(
            text="token:N"
        ),
    ]
    layers = [mark.encode(alt.X("x:Q", axis=None, scale=across), y) for mark in marks]
    title = alt.Title(language_name(language), fontSize=13)
    return alt.LayerChart(layer=layers, height=190, title=title)
