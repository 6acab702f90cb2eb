"""What `glottoscope compare` prints."""

from collections.abc import Sequence
from typing import Any

from ...printing import aligned, figure, interval
from ...store.structure import UNRELATED
from .length_controls import VIEWS
from .model_results import ModelComparison
from .results import Comparison

Row = dict[str, Any]


def printout(comparison: Comparison, layer: int | None) -> str:
    layer = comparison.landmarks["middle"] if layer is None else layer
    trees = "word-tree" if comparison.unit == "word" else "tree"
    heading = f"Mean normalised {trees} edit distance at layer {layer} of {comparison.layers[-1]}"
    if isinstance(comparison, ModelComparison):
        parts = _between_models(comparison, layer, heading)
    else:
        rows = _at(comparison.summary(), layer)
        parts = [heading, _matrix(rows, comparison.languages), _ranking(rows)]
    if comparison.has_controls:
        parts = [str(comparison.nearness(layer)), *parts, _controls(comparison, layer)]
    parts.append(str(comparison.length_effect(layer)))
    return "\n\n".join([*parts, comparison.signature])


def _at(table: Any, layer: int) -> list[Row]:
    return [row for row in table.to_pylist() if row["layer"] == layer]


def _between_models(comparison: ModelComparison, layer: int, heading: str) -> list[str]:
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


def _controls(comparison: Comparison, layer: int) -> str:
    views: dict[str, dict[str, Row]] = {}
    for row in comparison.controls(layer=layer, both_ways=True).to_pylist():
        pair = "/".join(dict.fromkeys([row["language_a"], row["language_b"]]))
        views.setdefault(pair, {})[row["view"]] = row
    lines = []
    for pair, own in views.items():
        means = [figure(own.get(view, {}).get("mean"), ".3f") for view in VIEWS]
        gap = own.get(UNRELATED)
        paired = [f"{gap['difference']:+.3f}", interval(gap, "+.3f", "difference_")] if gap else []
        lines.append([pair, *means, *paired])
    header = ["pair", "distance", "floor", "equal length", "unrelated"]
    header += ["distance - unrelated", "95% interval, paired"]
    return f"Length controls\n\n{aligned([header, *lines])}"
