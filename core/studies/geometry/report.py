"""What a report shows of a geometry."""

from collections.abc import Iterator

from ...figures.blocks import Block, figure_block, figure_choice
from ...geometry.axes import second_half
from .figures import GeometryFigures
from .results import Geometry


def blocks(
    geometry: Geometry, wanted: int, select_by: str, layer: int | None = None
) -> Iterator[Block]:
    figures, curves = GeometryFigures(geometry, wanted), geometry.curves()
    axes = {geometry.axes.label(tag): tag for tag in geometry.axis_languages}
    layer = second_half(geometry.layers[-1])[0] if layer is None else layer
    projections = {name: figures.projections(curves, tag) for name, tag in axes.items()}
    yield figure_choice(projections, "Axis", wide=True)
    yield from map(figure_block, figures.selections(select_by).values())
    yield from map(figure_block, figures.selection_shares().values())
    yield figure_block(figures.identity())
    yield figure_block(figures.asymmetry(geometry.asymmetry()))
    yield from map(figure_block, figures.probes())
    yield figure_block(figures.state_map(layer, with_text=False), wide=True)
    yield figure_choice({name: figures.cosines(tag, layer) for name, tag in axes.items()}, "Axis")
    yield figure_block(figures.stability(layer))
