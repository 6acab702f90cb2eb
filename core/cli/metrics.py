from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .tables import aligned, figure, interval
from .tasks import Output, Task, runs_task

if TYPE_CHECKING:
    from ..studies.engine import Engine
    from ..studies.metrics import Metrics


@click.command()
@options.model
@click.option(
    "--metrics",
    type=options.Listed(),
    help="Any of tokens, perplexity, similarity, translation, typology.  [default: all]",
)
@options.special_tokens
@options.corpus
@options.languages
@options.sentences
@options.generation
@options.layer
@click.option("--pivot", metavar="LANGUAGE", help="Print its pairs.  [default: English]")
@options.out
@options.file("--summary", "Write each metric's figures and 95% intervals, for all pairs.")
@options.cluster
@runs_task
def metrics(
    engine: "Engine",
    layer: int | None,
    pivot: str | None,
    out: Path | None,
    summary: Path | None,
    **settings: Any,
) -> Task:
    """Measure token counts, perplexity, cosine and L2, translation into English and typology."""
    from ..store.export import write_rows
    from ..studies import analyses

    analysis = analyses.metrics(engine, **options.given(settings))
    study = analysis.request.structure
    chosen = study.corpus
    pivot = chosen.match(pivot) if pivot else min(chosen.languages, key=lambda tag: tag != "en")
    if layer is not None and analysis.request.passes and chosen.pairs:
        analyses.check_layer(engine, study, layer)
    outputs = [
        Output(out),
        Output(summary, lambda results, path: write_rows(results.summary(), path)),
    ]
    return Task(analysis, outputs, partial(_report, pivot=pivot, layer=layer))


def _report(results: "Metrics", pivot: str, layer: int | None) -> str:
    if (comparison := results.comparison) and layer is None:
        layer = comparison.landmarks["middle"]
    parts = [_table(results, name, pivot, layer) for name in results.names]
    if comparison and layer is not None:
        parts.append(_glance(results, pivot, layer))
    return "\n\n".join(filter(None, [*parts, results.signature]))


def _table(results: "Metrics", name: str, pivot: str, layer: int | None) -> str:
    from ..studies.metrics_request import LABELS

    label, digits = LABELS[name]
    if reason := results.unavailable.get(name):
        return f"{label}: not available. {reason}"
    rows = [r for r in results.summary(name, pivot).to_pylist() if r["layer"] in (None, layer)]
    columns = {
        "value": [figure(row["value"], digits) for row in rows],
        "95% interval": [interval(row, digits) for row in rows],
        "sd": [figure(row["sd"], digits) for row in rows],
        "median": [figure(row["median"], digits) for row in rows],
        "N": [figure(row["sentences"], "d") for row in rows],
        "note": [row["note"] or "-" for row in rows],
    }
    shown = [[title, *cells] for title, cells in columns.items() if set(cells) - {"-"}]
    names = ["", *("/".join(filter(None, [row["language"], row["other"]])) for row in rows)]
    at = f" at layer {layer}" if rows and rows[0]["layer"] is not None else ""
    return f"{label}{at}\n\n{aligned(list(zip(names, *shown, strict=True)))}"


def _glance(results: "Metrics", pivot: str, layer: int) -> str:
    from ..studies.metrics_request import LABELS

    glance = results.glance(pivot, layer)
    lines = [[LABELS[m][0], f"{r:+.2f}"] for m, r in glance.correlations().items() if r is not None]
    title = f"Rank correlation over languages with tree distance from {pivot}, at layer {layer}"
    return f"{title}\n\n{aligned(lines)}" if lines else ""
