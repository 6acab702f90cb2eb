"""The papers' tables, of our results. See docs/figures.md for which is which."""

from collections.abc import Mapping, Sequence

from ..charts.length import VIEW_NAMES
from ..corpus import language_name
from ..studies.compare.results import Comparison
from ..studies.geometry.results import Geometry
from ..studies.metrics.results import Metrics
from .figure import Sample
from .table import INTERVALS, MISSING, Cell, Number, Row, Table, estimate

_SCORES = {"bleu": "BLEU ↑", "chrf": "chrF ↑", "ter": "TER ↓"}
_SPREAD = "Subscripts are standard deviations."


def metric_tables(models: Mapping[str, Metrics], corpus: str) -> list[Table]:
    """The structure paper's Tables 2, 3, 6 and 7: a row for each model, on the same sentences."""
    kinds = {
        "perplexity": (["perplexity"], f"Perplexity on {corpus}. {_SPREAD}"),
        "bleu": (["bleu"], f"Corpus BLEU into English on {corpus}. Higher is better."),
        "tokens": (["tokens"], f"Tokens in a sentence of {corpus}. {_SPREAD}"),
        "translation": (list(_SCORES), f"Corpus scores into English on {corpus}."),
    }
    tables = []
    for name, (metrics, caption) in kinds.items():
        found = {model: _values(own, metrics) for model, own in models.items()}
        if not (found := {model: values for model, values in found.items() if values}):
            continue
        languages = list(dict.fromkeys(tag for values in found.values() for tag, _ in values))
        columns = [(tag, metric) for tag in languages for metric in metrics]
        grouped = len(metrics) > 1
        counts = [row["sentences"] for values in found.values() for row in values.values()]
        sample = Sample(min(counts), max(counts), all(models[model].complete for model in found))
        tables.append(
            Table(
                name,
                f"{caption} {sample}.",
                ["Model", *(_SCORES[m] if grouped else language_name(t) for t, m in columns)],
                [
                    [model, *(_with_spread(values.get(column)) for column in columns)]
                    for model, values in found.items()
                ],
                [models[model].signature for model in found],
                [(f"{language_name(tag)} → English", len(metrics)) for tag in languages if grouped],
            )
        )
    return tables


def distance_tables(comparison: Comparison) -> list[Table]:
    """The figures of the structure paper's heatmaps, and our length controls."""
    layers, summary, subject = comparison.landmarks, comparison.summary(), comparison.subject
    means = {(_pair(row), row["layer"]): row for row in summary.to_pylist()}
    pairs = list(dict.fromkeys(pair for pair, _ in means))
    about = f"{INTERVALS} {Sample.of(summary, comparison.complete)}."
    tables = [
        Table(
            "tree-distance",
            f"Normalised tree edit distance: {subject}. {about}",
            ["Languages", *(f"{name.capitalize()} (layer {at})" for name, at in layers.items())],
            [[p, *(estimate(means[p, at], "mean") for at in layers.values())] for p in pairs],
            [comparison.signature],
        )
    ]
    if comparison.has_controls:
        rows = comparison.controls(layer=layers["middle"]).to_pylist()
        views = {(_pair(row), row["view"]): row for row in rows}
        tables.append(
            Table(
                "length-controls",
                f"Length controls at layer {layers['middle']}: {subject}. {about}",
                ["Languages", *VIEW_NAMES.values()],
                [[p, *(estimate(views.get((p, v)), "mean") for v in VIEW_NAMES)] for p in pairs],
                [comparison.signature],
            )
        )
    return tables


def geometry_tables(geometry: Geometry, subject: str) -> list[Table]:
    """The geometry thesis's selected layers (4), probes (5.1) and containment (5.3)."""
    tables, signatures = [], [geometry.signature]
    if len(asymmetry := geometry.asymmetry()):
        sample, common = Sample.of(asymmetry, geometry.complete), geometry.family_layers()
        layers = [
            [
                f"{row['language']}/{row['axis']}",
                _listed(row["layers"]),
                _listed(common[row["family"]]),
            ]
            for row in geometry.selection().to_pylist()
        ]
        header = ["Pair", "Its layers", "Its family's layers"]
        caption = f"Selected layers: {subject}. {sample}."
        tables.append(Table("selected-layers", caption, header, layers, signatures, labels=3))
        scores: list[list[Cell]] = [
            [
                language_name(row["language"]),
                language_name(row["axis"]),
                *(Number(f"{row[side]:+.3f}") for side in ("forward", "reversed")),
                estimate(row, "delta_rho", "+.3f"),
            ]
            for row in asymmetry.to_pylist()
        ]
        header = ["A", "B", "ρ(A→B)", "ρ(B→A)", "Δρ"]
        caption = f"Identity scores and their asymmetry: {subject}. {INTERVALS} {sample}."
        tables.append(Table("containment", caption, header, scores, signatures, labels=2))
    if len(probes := geometry.probes()):
        peaks: dict[str, Row] = {}
        for row in probes.to_pylist():
            if row["accuracy"] > peaks.setdefault(row["language"], row)["accuracy"]:
                peaks[row["language"]] = row
        accuracies: list[list[Cell]] = [
            [
                language_name(language),
                Number(str(row["layer"])),
                estimate(row, "accuracy"),
                *(Number(f"{row[baseline]:.3f}") for baseline in ("length_only", "chance")),
            ]
            for language, row in peaks.items()
        ]
        header = ["Language", "Best layer", "Accuracy", "Length only", "Chance"]
        caption = (
            f"Quality probes: {subject}. The best layer is chosen on the same folds, which "
            f"flatters it. {INTERVALS} {Sample.of(probes, geometry.complete)}."
        )
        tables.append(Table("probes", caption, header, accuracies, signatures))
    return tables


def _values(results: Metrics, metrics: Sequence[str]) -> dict[tuple[str, str], Row]:
    """By language and metric."""
    asked = [metric for metric in metrics if metric in results.names]
    rows = [row for metric in asked for row in results.summary(metric).to_pylist()]
    return {(row["language"], row["metric"]): row for row in rows if row["value"] is not None}


def _with_spread(row: Row | None) -> Cell:
    if row is None:
        return MISSING
    return Number(f"{row['value']:.2f}", "" if row["sd"] is None else f"{row['sd']:.2f}")


def _pair(row: Row) -> str:
    """Between models, a pair is one language."""
    return ", ".join(map(language_name, dict.fromkeys([row["language_a"], row["language_b"]])))


def _listed(layers: Sequence[int]) -> str:
    return ", ".join(map(str, layers)) or "none"
