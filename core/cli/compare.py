from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from . import options
from .progress import progress_bars
from .tables import aligned, interval

Row = dict[str, Any]


@click.command()
@options.model
@options.special_tokens
@options.corpus
@options.languages
@options.sentences
@click.option(
    "--layer", type=click.IntRange(0), metavar="K", help="The layer to print.  [default: middle]"
)
@options.out
@options.file("--summary", "Write each pair's mean and 95% interval at every layer.")
def compare(
    corpus: str,
    encoding: str,
    layer: int | None,
    out: Path | None,
    summary: Path | None,
    **settings: Any,
) -> None:
    """Measure the tree edit distance between languages, at every layer."""
    from ..corpus import read_corpus
    from ..library import compare_languages
    from ..store.export import write_rows

    whole = read_corpus(corpus, encoding=encoding)
    options.check_destinations(whole.files, out, summary)
    with progress_bars() as show:
        comparison = compare_languages(corpus=whole, on_progress=show, **settings)

    estimates = comparison.summary()
    if out:
        comparison.write(out)
    if summary:
        write_rows(estimates, summary)
    layer = comparison.landmarks["middle"] if layer is None else layer
    comparison.check_layer(layer)
    rows = [row for row in estimates.to_pylist() if row["layer"] == layer]
    heading = f"Mean normalised tree edit distance at layer {layer} of {comparison.layers[-1]}"
    parts = [heading, _matrix(rows, comparison.languages), _ranking(rows), comparison.signature]
    click.echo("\n\n".join(parts))


def _matrix(rows: list[Row], languages: Sequence[str]) -> str:
    means = {frozenset((r["language_a"], r["language_b"])): f"{r['mean']:.3f}" for r in rows}
    lines = [[a, *(means.get(frozenset((a, b)), "-") for b in languages)] for a in languages]
    return aligned([["", *languages], *lines])


def _ranking(rows: list[Row]) -> str:
    lines = [
        [
            f"{row['language_a']}/{row['language_b']}",
            f"{row['mean']:.3f}",
            interval(row, ".3f"),
            str(row["sentences"]),
            row["resampled"],
        ]
        for row in sorted(rows, key=lambda row: -row["mean"])
    ]
    return aligned([["pair", "mean", "95% interval", "N", "resampled"], *lines])
