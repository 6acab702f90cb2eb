"""What a report shows of a comparison."""

from collections.abc import Iterator
from dataclasses import replace

from ...corpus import language_name
from ...figures.blocks import Block, figure_block, figure_choice
from .figures import DistanceFigures, ModelFigures
from .model_results import ModelComparison
from .results import Comparison

_PIVOTS = 12


def language_blocks(
    comparison: Comparison, wanted: int, layer: int | None = None
) -> Iterator[Block]:
    figures, layer = DistanceFigures(comparison, wanted), _shown(comparison, layer)
    pair = figures.pairs(layer)[0]
    yield figure_choice({str(k): figures.heatmap(k) for k in comparison.layers}, "Layer", layer)
    lengths = figures.against_length(pair, layer)
    yield figure_block(replace(lengths, about=f"{comparison.length_effect(layer)} {lengths.about}"))
    pivots = comparison.languages[:_PIVOTS]
    curves = {language_name(tag): figures.from_pivot(tag, layer) for tag in pivots}
    yield figure_choice(curves, "From", wide=not comparison.has_controls)
    if comparison.has_controls:
        yield figure_block(figures.control_curves(pair, layer))
        yield figure_block(figures.control_ranges(layer))
    yield figure_block(figures.landmarks())


def model_blocks(
    comparison: ModelComparison, wanted: int, layer: int | None = None
) -> Iterator[Block]:
    figures, layer = ModelFigures(comparison, wanted), _shown(comparison, layer)
    yield figure_block(figures.between(layer))
    yield figure_block(figures.agreement(layer))
    if comparison.has_controls:
        yield figure_block(figures.control_ranges(layer))
    if comparison.within and comparison.within[0].layers:
        yield figure_block(figures.each_from_pivot(comparison.languages[0], layer))
        yield figure_choice(
            {str(k): figures.each_heatmap(k) for k in comparison.layers}, "Layer", layer
        )


def _shown(comparison: Comparison, layer: int | None) -> int:
    layer = comparison.landmarks["middle"] if layer is None else layer
    comparison.check_layer(layer)
    return layer
