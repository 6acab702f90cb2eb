from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .tables import aligned, interval
from .tasks import Output, Task, runs_task

if TYPE_CHECKING:
    import pyarrow as pa

    from ..studies.comparison import Comparison
    from ..studies.engine import Engine
    from ..studies.model_comparison import ModelComparison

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

    analysis = analyses.comparison(engine, **settings)
    if layer is not None:
        analyses.check_layer(engine, analysis.request.study, layer)
    outputs = [Output(out), Output(summary, _write_summary)]
    return Task(analysis, outputs, partial(_report, layer=layer))


def _write_summary(comparison: "Comparison", path: Path) -> None:
    from ..store.export import write_rows
    from ..studies.model_comparison import ModelComparison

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


def _report(comparison: "Comparison", layer: int | None) -> str:
    from ..studies.model_comparison import ModelComparison

    layer = comparison.landmarks["middle"] if layer is None else layer
    heading = f"Mean normalised tree edit distance at layer {layer} of {comparison.layers[-1]}"
    if isinstance(comparison, ModelComparison):
        parts = _between_models(comparison, layer, heading)
    else:
        rows = _at(comparison.summary(), layer)
        parts = [heading, _matrix(rows, comparison.languages), _ranking(rows)]
    if comparison.has_controls:
        parts.append(_controls(comparison, layer))
    hint = "" if comparison.has_controls else " For more, add --controls."
    parts.append(f"{comparison.length_effect(layer)}{hint}")
    return "\n\n".join([*parts, comparison.signature])


def _at(table: Any, layer: int) -> list[Row]:
    return [row for row in table.to_pylist() if row["layer"] == layer]


def _between_models(comparison: "ModelComparison", layer: int, heading: str) -> list[str]:
    agreement = {row["language_a"]: row for row in _at(comparison.agreement(), layer)}
    lines = []
    for row in _at(comparison.summary(), layer):
        line = [row["language_a"], f"{row['mean']:.3f}", interval(row, ".3f")]
        line += [str(row["sentences"]), row["resampled"]]
        if same := agreement.get(row["language_a"]):
            lines.append([*line, f"{same['mean']:.1%}", str(same["sentences"])])
        else:
            lines.append([*line, "tokens differ", "0"])
    header = ["language", "mean", "95% interval", "N", "resampled", "edge agreement", "N"]
    (first, second), layers = comparison.models, (layer, comparison.matched_layers[layer])
    parts = [f"{heading} between {first} and {second} (its layer {layers[1]})"]
    parts.append(aligned([header, *lines]))
    for name, at, own in zip(comparison.models, layers, comparison.within, strict=False):
        parts.append(f"Between languages in {name}, at layer {at}")
        parts.append(_matrix(_at(own.means(), at), own.languages))
    return parts


def _controls(comparison: "Comparison", layer: int) -> str:
    lines = [
        [
            "/".join(dict.fromkeys([row["language_a"], row["language_b"]])),
            row["view"].replace("_", " "),
            f"{row['mean']:.3f}",
            interval(row, ".3f"),
            *(
                ["", ""]
                if row["view"] == "paper"
                else [f"{row['difference']:+.3f}", interval(row, "+.3f", "difference_")]
            ),
        ]
        for row in comparison.controls(layer=layer).to_pylist()
    ]
    header = ["pair", "view", "mean", "95% interval", "paper less it", "95% interval, paired"]
    return f"Length controls\n\n{aligned([header, *lines])}"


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
