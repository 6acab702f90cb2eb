from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .tasks import Output, Task, runs_task

if TYPE_CHECKING:
    from ..engine.engine import Engine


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
    from ..studies.metrics.printout import printout

    analysis = analyses.metrics(engine, **options.given(settings))
    step = analysis.request.structure
    chosen = step.corpus
    pivot = chosen.match(pivot) if pivot else min(chosen.languages, key=lambda tag: tag != "en")
    if layer is not None and analysis.request.passes and chosen.pairs:
        analyses.check_layer(engine, step, layer)
    outputs = [
        Output(out),
        Output(summary, lambda results, path: write_rows(results.summary(), path)),
    ]
    return Task(analysis, outputs, partial(printout, pivot=pivot, layer=layer))
