"""What a report shows of shared structure."""

from collections.abc import Iterator
from dataclasses import replace

from ...corpus import language_name
from ...figures.blocks import Block, figure_choice
from ...figures.figure import Figure
from .figures import WordFigures
from .findings import gold_finding, pair_name
from .results import SharedStructure

_CHOICES = 12


def word_blocks(results: SharedStructure, layer: int | None = None) -> Iterator[Block]:
    figures, layer = WordFigures(results), results.middle if layer is None else layer
    if results.pairs:
        heatmaps = {str(k): _led(figures.heatmap(k), results.finding(k)) for k in results.layers}
        yield figure_choice(heatmaps, "Layer", layer)
        pivots, pairs = results.languages[:_CHOICES], figures.pairs(layer)[:_CHOICES]
        yield figure_choice(
            {language_name(t): figures.from_pivot(t, layer) for t in pivots}, "With"
        )
        curves = {pair_name(pair): figures.pair_curves(pair, layer) for pair in pairs}
        yield figure_choice(curves, "Pair", wide=True)
    if parsed := {language_name(tag): tag for tag in results.parsed[:_CHOICES]}:
        found = gold_finding(results, layer)
        curves = {n: _led(figures.against_parses(tag, layer), found) for n, tag in parsed.items()}
        yield figure_choice(curves, "Language")
        yield figure_choice(
            {n: figures.by_relation(t, layer) for n, t in parsed.items()}, "Language"
        )


def _led(figure: Figure, finding: str) -> Figure:
    return replace(figure, about=f"{finding} {figure.about}")
