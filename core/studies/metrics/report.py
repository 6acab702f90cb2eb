"""What a report shows of the other metrics."""

from collections.abc import Iterator

from ...figures.blocks import Block, figure_block, figure_choice
from . import figures as metric_figures
from .results import Metrics
from .settings import KINDS


def blocks(metrics: Metrics, layer: int | None = None) -> Iterator[Block]:
    if metrics.comparison:
        pivot = metrics.analysis.pivot
        layer = metrics.comparison.landmarks["middle"] if layer is None else layer
        metrics.comparison.check_layer(layer)
        for metric in filter(metrics.names.__contains__, KINDS["similarity"] + KINDS["alignment"]):
            yield figure_block(metric_figures.similarity(metric, [metrics], pivot, [layer]))
        glance = metrics.glance(pivot, layer)
        against = metric_figures.against_metrics(metrics, glance)
        yield figure_choice({figure.title: figure for figure in against}, "Metric")
        clusters = metric_figures.clusterings(metrics, glance)
        yield figure_choice({figure.title: figure for figure in clusters}, "Clustered")
    if "syntactic" in metrics.names:
        yield figure_block(metric_figures.typology(metrics))
