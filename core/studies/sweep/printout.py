"""What `glottoscope sweep` prints."""

from typing import Any

from ...corpus import language_name
from ...printing import aligned, figure, interval, percent, significant
from .results import COSINES, Sweep, has_cosines


def printout(results: Sweep) -> str:
    tables = (_doses, _controls, _cosines, _trends, _asymmetry, _repeats)
    parts = [*results.poor_baselines.values(), *(table(results) for table in tables)]
    return "\n\n".join(filter(None, [*parts, results.signature]))


def _pair(row: dict[str, Any]) -> str:
    return f"{row['target']}/{row['axis']}"


def _doses(results: Sweep) -> str:
    languages = results.output_languages().to_pylist()
    contrasted = {
        (_pair(row), row["control"], row["alpha"]): row["share"]
        for row in languages
        if row["output_language"] == results.axes.contrast
    }
    rows = results.summary().to_pylist()
    digits = results.digits
    flags = ["repetitive", "cut_off"] + ["unanswered"] * any(row["unanswered"] for row in rows)
    lines = [
        [
            _pair(row),
            row["control"],
            f"{row['alpha']:g}",
            f"{row['score']:{digits}}",
            f"{row['delta']:+{digits}}",
            interval(row, f"+{digits}"),
            percent(row["on_target"]),
            percent(contrasted.get((_pair(row), row["control"], row["alpha"]), 0)),
            *(percent(row[flag]) for flag in flags),
            significant(row["norm_removed"]),
            f"{significant(100 * row['share_removed'], 2)}%",
            str(row["sentences"]),
        ]
        for row in rows
        if row["alpha"] or row["control"] == "none"
    ]
    header = ["pair", "control", "alpha", "score", "change", "95% interval"]
    header += [
        "in target",
        f"in {language_name(results.axes.contrast)}",
        *(flag.replace("_", " ") for flag in flags),
    ]
    header += ["norm removed", "of state", "N"]
    resampled = " or ".join({row["resampled"]: None for row in rows})
    title = f"Mean sentence {results.scorer}, and its paired change (bootstrap over {resampled})"
    return f"{title}\n\n{aligned([header, *lines])}"


def _controls(results: Sweep) -> str:
    digits = f"+{results.digits}"
    lines = [
        [
            _pair(row),
            row["control"],
            f"{row['alpha']:g}",
            f"{row['difference']:{digits}}",
            interval(row, digits),
            figure(row["norm_ratio"], ".0%"),
        ]
        for row in results.against_controls().to_pylist()
    ]
    header = ["pair", "control", "alpha", "difference", "95% interval", "norm, of the ablation's"]
    title = f"Ablation minus each control, in {results.scorer} and paired by sentence"
    return f"{title}\n\n{aligned([header, *lines])}" if lines else ""


def _cosines(results: Sweep) -> str:
    lines = [
        [_pair(row), str(row["layer"]), *(figure(row[name], "+.3f") for name in COSINES)]
        for row in results.axis_cosines().to_pylist()
        if has_cosines(row)
    ]
    header = ["pair", "layer", *COSINES.values()]
    return f"Cosines between the axes\n\n{aligned([header, *lines])}" if lines else ""


def _trends(results: Sweep) -> str:
    digits = f"+{results.digits}"
    lines = [
        [
            _pair(row),
            row["control"],
            f"{row['slope']:{digits}}",
            interval(row, digits),
            "yes" if row["monotonic"] else "no",
            percent(row["monotonic_share"]),
        ]
        for row in results.trends().to_pylist()
    ]
    header = ["pair", "control", "slope", "95% interval", "monotonic", "in resamples"]
    return f"Change per unit of alpha\n\n{aligned([header, *lines])}"


def _asymmetry(results: Sweep) -> str:
    digits = f"+{results.digits}"
    lines = [
        [
            _pair(row),
            f"{row['alpha']:g}",
            *(f"{row[name]:{digits}}" for name in ("forward", "reversed", "difference")),
            interval(row, digits),
            f"{row['p_holm']:.4f}",
            str(row["sentences"]),
        ]
        for row in results.asymmetry().to_pylist()
    ]
    header = ["pair", "alpha", "forward", "reversed", "difference", "95% interval", "p (Holm)", "N"]
    return f"Forward minus reversed\n\n{aligned([header, *lines])}" if lines else ""


def _repeats(results: Sweep) -> str:
    digits = f"+{results.digits}"
    lines = [
        [
            row["target"],
            percent(row["changed"]),
            f"{row['delta']:{digits}}",
            interval(row, digits),
            str(row["sentences"]),
        ]
        for row in results.repeated_baseline().to_pylist()
    ]
    header = ["target", "outputs changed", "change in score", "95% interval", "N"]
    return f"The baseline again, in other batches\n\n{aligned([header, *lines])}" if lines else ""
