"""The parts that a report is made of."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..charts.spec import specification
from .figure import Figure


class Block(NamedTuple):
    """One place in the report, which shows one of its `views` at a time."""

    kind: str  # figure, trees or doses; the last two hold sentences
    views: Mapping[str, Any]  # by the name that the reader chooses
    chooser: str = ""  # what those are; "Layer" gets a slider
    start: int = 0
    wide: bool = False


def figure_block(figure: Figure, wide: bool = False) -> Block:
    return figure_choice({"": figure}, wide=wide)


def figure_choice(
    figures: Mapping[str, Figure], chooser: str = "", start: int = 0, wide: bool = False
) -> Block:
    views = {
        name: {"title": figure.title, "caption": figure.caption, "reading": figure.reading}
        | {"charts": [specification(chart) for chart in figure.charts]}
        for name, figure in figures.items()
        if figure.charts
    }
    wide = wide or any(len(figure.charts) > 1 for figure in figures.values())
    return Block("figure", views, chooser, start, wide)
