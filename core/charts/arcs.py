"""One sentence's trees at one layer, as arcs over its tokens or words."""

from collections.abc import Mapping
from itertools import permutations
from typing import TYPE_CHECKING
from unicodedata import east_asian_width

import altair as alt
import numpy as np
import pandas as pd
import pyarrow as pa

from ..corpus import language_name
from ..store.export import signed_table
from ..structure.sentence_trees import SentenceTrees
from .palette import language_colours

if TYPE_CHECKING:
    from ..studies.words.facing import FacingTrees

_TURN = np.linspace(0, np.pi, 17)
_LINKS, _ARCS = 0.2, 0.46  # how far from the middle the links end, and the arcs start
_SHARED = "#1487d0"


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


def word_rows(facing: "FacingTrees", layer: int) -> pa.Table:
    """A row for each word of two languages: its head, its link, and whether its edge is shared."""
    rows = []
    for tag, other in permutations(facing.trees):
        own, links = facing.trees[tag], dict(facing.links(tag, other).tolist())
        counted, shared = facing.counted(tag, other)[layer], facing.shared(tag, other)[layer]
        rows += [
            {"language": tag, "layer": layer, "position": n, "word": word, "head": int(head)}
            | {"link": links.get(n), "counted": bool(counted[n]), "shared": bool(shared[n])}
            for n, (word, head) in enumerate(zip(own.tokens, own.at(layer), strict=True))
        ]
    return signed_table(rows, own.signature)


def facing_diagram(rows: pa.Table) -> alt.LayerChart:
    """`word_rows`, with the first language's arcs above and the second's below."""
    words = rows.drop_columns("signature").to_pandas()
    words["side"] = np.where(words["language"] == words["language"][0], 1, -1)
    # A word's room follows its length, in which a Chinese character counts double.
    room = words["word"].map(lambda word: 2 + sum(1 + (east_asian_width(c) == "W") for c in word))
    sentences = room.groupby(words["side"])
    words["x"] = (sentences.cumsum() - room / 2) / sentences.transform("sum")
    places = {side: own["x"].to_numpy() for side, own in words.groupby("side")}
    arcs, links = [], []
    for n, word in enumerate(words.to_dict("records")):
        side, x, head = word["side"], word["x"], places[word["side"]][word["head"]]
        arcs += [
            {"line": n, "step": step, "shared": word["shared"]}
            | {"x": head + (x - head) * (1 - np.cos(angle)) / 2}
            | {"y": side * (_ARCS + np.sqrt(x - head) * np.sin(angle))}
            for step, angle in enumerate(_TURN)
        ]
        if side > 0 and pd.notna(word["link"]):
            links.append({"x": x, "x2": places[-1][int(word["link"])], "y": _LINKS, "y2": -_LINKS})
    top = max(abs(point["y"]) for point in arcs) + 0.03
    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[0, 1], nice=False))
    y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[-top, top], nice=False))
    shared, size = (
        alt.when(alt.datum.shared),
        alt.expr(f"min(15, 1.9 * width / {sentences.sum().max()})"),
    )
    between = pd.DataFrame(links, columns=["x", "x2", "y", "y2"])
    marks = [
        alt.Chart(between).mark_rule(color="gray", opacity=0.5).encode(x2="x2:Q", y2="y2:Q"),
        alt.Chart(pd.DataFrame(arcs))
        .mark_line(interpolate="cardinal")
        .encode(
            detail="line:N",
            order="step:Q",
            color=shared.then(alt.value(_SHARED)).otherwise(alt.value("#9aa0a8")),
            strokeWidth=shared.then(alt.value(2.4)).otherwise(alt.value(1.2)),
        ),
        alt.Chart(words.assign(y=words["side"] * (_ARCS + _LINKS) / 2))
        .mark_text(color="gray", fontSize=size)
        .encode(text="word:N"),
    ]
    return alt.LayerChart(layer=[mark.encode(x, y) for mark in marks], height=240)
