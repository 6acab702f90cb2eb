from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .tasks import Output, Task, runs_task

if TYPE_CHECKING:
    import pyarrow as pa

    from ..engine.engine import Engine
    from ..studies.compare.results import Comparison

Row = dict[str, Any]


@click.command()
@options.model
@click.option("--against", metavar="MODEL", help="Compare --model with this one, in each language.")
@click.option(
    "--controls",
    is_flag=True,
    help="Add the length controls: the floor, equal length and unrelated sentences.",
)
@options.special_tokens
@options.corpus
@options.languages
@options.sentences
@options.layer
@options.out
@options.file("--summary", "Write each pair's mean and 95% interval at every layer.")
@options.cluster
@runs_task
def compare(
    engine: "Engine", layer: int | None, out: Path | None, summary: Path | None, **settings: Any
) -> Task:
    """Measure the tree edit distance between languages or between models, at every layer."""
    from ..studies import analyses
    from ..studies.compare.printout import printout

    analysis = analyses.comparison(engine, **settings)
    if layer is not None:
        analyses.check_layer(engine, analysis.request.step, layer)
    outputs = [Output(out), Output(summary, _write_summary)]
    return Task(analysis, outputs, partial(printout, layer=layer))


def _write_summary(comparison: "Comparison", path: Path) -> None:
    from ..store.export import write_rows
    from ..studies.compare.model_results import ModelComparison

    rows = comparison.controls() if comparison.has_controls else comparison.summary()
    if isinstance(comparison, ModelComparison):
        rows = _with_agreement(rows, comparison.agreement())
    write_rows(rows, path)


def _with_agreement(summary: "pa.Table", agreement: "pa.Table") -> "pa.Table":
    """It is empty where the models' tokens differ, and in the rows of a length control."""
    import pyarrow as pa

    found = {(row["language_a"], row["layer"]): row for row in agreement.to_pylist()}
    rows: list[Row] = [
        found.get((row["language_a"], row["layer"]), {})
        if row.get("view", "paper") == "paper"
        else {}
        for row in summary.to_pylist()
    ]
    for name in ("mean", "low", "high", "sentences"):
        kind = pa.int64() if name == "sentences" else pa.float64()
        title = "edge_agreement" if name == "mean" else f"edge_agreement_{name}"
        summary = summary.append_column(title, pa.array([row.get(name) for row in rows], kind))
    return summary
