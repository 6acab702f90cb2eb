"""What a report shows of the other metrics."""

from collections.abc import Iterator

from ...figures.blocks import Block, figure_block, figure_choice
from . import figures as metric_figures
from .results import Metrics
from .settings import KINDS


def blocks(metrics: Metrics) -> Iterator[Block]:
    if "syntactic" in metrics.names:
        yield figure_block(metric_figures.typology(metrics))
    if metrics.comparison:
        pivot = min(metrics.languages, key=lambda tag: tag != "en")
        layer = metrics.comparison.landmarks["middle"]
        for metric in filter(metrics.names.__contains__, KINDS["similarity"] + KINDS["alignment"]):
            yield figure_block(metric_figures.similarity(metric, [metrics], pivot, [layer]))
        glance = metrics.glance(pivot, layer)
        against = metric_figures.against_metrics(metrics, glance)
        yield figure_choice({figure.title: figure for figure in against}, "Metric")
        clusters = metric_figures.clusterings(metrics, glance)
        yield figure_choice({figure.title: figure for figure in clusters}, "Clustered")
