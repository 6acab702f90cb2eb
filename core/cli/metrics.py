from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .progress import progress_bars
from .tables import aligned, figure, interval

if TYPE_CHECKING:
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
def metrics(
    corpus: str,
    encoding: str,
    layer: int | None,
    pivot: str | None,
    out: Path | None,
    summary: Path | None,
    **settings: Any,
) -> None:
    """Measure token counts, perplexity, cosine and L2, translation into English and typology."""
    from ..corpus import read_corpus
    from ..library import language_metrics
    from ..store.export import write_rows

    whole = read_corpus(corpus, encoding=encoding)
    options.check_destinations(whole.files, out, summary)
    chosen = whole.select(settings["languages"])
    pivot = chosen.match(pivot) if pivot else min(chosen.languages, key=lambda tag: tag != "en")
    with progress_bars() as show:
        results = language_metrics(corpus=whole, on_progress=show, **options.given(settings))
    if out:
        results.write(out)
    if summary:
        write_rows(results.summary(), summary)
    if comparison := results.comparison:
        layer = comparison.landmarks["middle"] if layer is None else layer
        comparison.check_layer(layer)
    parts = [_table(results, name, pivot, layer) for name in results.names]
    if comparison and layer is not None:
        parts.append(_glance(results, pivot, layer))
    click.echo("\n\n".join(filter(None, [*parts, results.signature])))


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
