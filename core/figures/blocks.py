"""The parts that an analysis shows: in a report, as files, and in a notebook."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..charts.spec import specification
from .figure import Figure


class Block(NamedTuple):
    """One place in the report, which shows one of its `views` at a time."""

    kind: str  # figure, trees or doses; the last two hold sentences
    views: Mapping[str, Any]  # a `Figure` or a viewer's content, by the name to choose
    chooser: str = ""  # what those are; "Layer" gets a slider
    start: int = 0
    wide: bool = False

    def content(self) -> dict[str, Any]:
        """For a browser. Views are a list, since JavaScript would sort names such as "12"."""
        drawn = _specified if self.kind == "figure" else dict
        return self._asdict() | {"views": [(name, drawn(v)) for name, v in self.views.items()]}


def figure_block(figure: Figure, wide: bool = False) -> Block:
    return figure_choice({"": figure}, wide=wide)


def figure_choice(
    figures: Mapping[str, Figure], chooser: str = "", start: int = 0, wide: bool = False
) -> Block:
    views = {name: figure for name, figure in figures.items() if figure.charts}
    wide = wide or any(len(figure.charts) > 1 for figure in figures.values())
    return Block("figure", views, chooser, start, wide)


def _specified(figure: Figure) -> dict[str, Any]:
    words = {"title": figure.title, "caption": figure.caption, "reading": figure.reading}
    return words | {"charts": [specification(chart) for chart in figure.charts]}
