"""What a report shows of a series."""

from collections.abc import Iterator
from typing import Any

from ...figures.blocks import Block, figure_choice
from ...figures.table import INTERVALS, Cell, Table, estimate
from .figures import SeriesFigures, pair_name
from .printout import printed_grids, shown_layer
from .results import Row, Series

_CHOICES = 12


def series_blocks(series: Series[Any], pivot: str, layer: int | None) -> Iterator[Block]:
    for grid in printed_grids(series, pivot, layer):
        figures = SeriesFigures(series, grid.name, pivot)
        if not grid.place:
            yield figure_choice({"": figures.by_model()})
            continue
        curves = {str(k): figures.by_model(k) for k in series.layers}
        yield figure_choice(curves, "Layer", shown_layer(series, layer))
        maps = {pair_name(pair): figures.by_depth(pair) for pair in grid.pairs[:_CHOICES]}
        yield figure_choice(maps, "Languages")


def series_tables(series: Series[Any], subject: str, pivot: str, layer: int | None) -> list[Table]:
    def cell(row: Row | None, digits: str) -> Cell:
        low, high = ((row or {}).get(f"difference_{end}") or 0 for end in ("low", "high"))
        return estimate(row, "value", digits, low > 0 or high < 0)

    starred = (
        f"A star marks a paired difference from {series.models[0]} whose 95% interval excludes 0, "
        f"without correction for their number."
    )
    return [
        Table(
            f"series-{grid.name}",
            f"{grid.measure.title}{grid.place}: {subject}. {INTERVALS} {starred}",
            ["Model", *map(pair_name, grid.pairs)],
            [
                [model, *(cell(rows.get(pair), grid.measure.digits) for pair in grid.pairs)]
                for model, rows in grid.cells.items()
            ],
            [series.signature],
        )
        for grid in printed_grids(series, pivot, layer)
    ]
