"""What a command prints of a series."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...printing import aligned, figure, interval
from ..measures import Measure, Pair
from .results import Row, Series

_ACROSS = 4


class Grid(NamedTuple):
    """One measure at one layer, by model and pair of languages."""

    name: str
    measure: Measure
    place: str  # the layer in words, if the measure has one
    pairs: list[Pair]
    cells: dict[str, dict[Pair, Row]]


def shown_layer(series: Series[Any], layer: int | None) -> int:
    return math.ceil(max(len(series.layers) - 1, 0) / 2) if layer is None else layer


def grid(series: Series[Any], name: str, pivot: str, layer: int | None) -> Grid:
    layer, cells = shown_layer(series, layer), dict[str, dict[Pair, Row]]()
    rows = [
        r for r in series.differences(name, pivot).to_pylist() if r["first_layer"] in (layer, None)
    ]
    for row in rows:
        cells.setdefault(row["model"], {})[row["language_a"], row["language_b"]] = row
    place = ""
    if layers := {row["layer"] for row in rows} - {None}:
        place = f" at layer {layer} of {series.layers[-1]}"
        place += ", or the nearest relative depth" * (layers != {layer})
    pairs = list(dict.fromkeys(pair for own in cells.values() for pair in own))
    return Grid(name, series._measures[name], place, pairs, cells)


def printed_grids(series: Series[Any], pivot: str, layer: int | None) -> list[Grid]:
    names = (name for name, measure in series._measures.items() if measure.printed)
    return [own for name in names if (own := grid(series, name, pivot, layer)).pairs]


def printout(series: Series[Any], pivot: str, layer: int | None) -> str:
    parts = [part for own in printed_grids(series, pivot, layer) for part in _tables(series, own)]
    return "\n\n".join(
        [*(parts or ["None of these metrics depends on the model."]), series.signature]
    )


def _tables(series: Series[Any], own: Grid) -> Iterator[str]:
    digits, first = own.measure.digits, series.models[0]

    def value(row: Row) -> str:
        control = "" if row["control"] is None else f" ({row['control']:{digits}})"
        return figure(row["value"], digits) + control

    def difference(row: Row) -> str:
        ends = "" if row["difference_low"] is None else interval(row, f"+{digits}", "difference_")
        return f"{figure(row['difference'], f'+{digits}')} {ends}".strip()

    def lines(cell: Any, models: list[str]) -> Iterator[str]:
        for start in range(0, len(own.pairs), _ACROSS):
            pairs = own.pairs[start : start + _ACROSS]
            rows = [
                [
                    model,
                    *(cell(own.cells[model][p]) if p in own.cells[model] else "-" for p in pairs),
                ]
                for model in models
            ]
            yield aligned([["model", *("/".join(dict.fromkeys(p)) for p in pairs)], *rows])

    beside = f", with {own.measure.control_name} in brackets" * bool(own.measure.control)
    yield own.measure.title + own.place + beside
    yield from lines(value, list(own.cells))
    if first in own.cells and len(own.cells) > 1:
        rows = (row for cells in own.cells.values() for row in cells.values())
        paired = any(row["difference_low"] is not None for row in rows)
        yield f"Difference from {first}" + ", with 95% intervals paired by sentence" * paired
        yield from lines(difference, list(own.cells)[1:])
