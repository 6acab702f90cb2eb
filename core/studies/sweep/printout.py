"""What `glottoscope sweep` prints."""

from ...corpus import language_name
from ...figures.table import Row
from ...printing import aligned, figure, interval, percent, significant
from .results import COSINES, Sweep, has_cosines
from .tables import by_series


def printout(results: Sweep) -> str:
    step = results.step
    if step.scan or step.matrix:
        tables = [_scan if step.scan else _matrix, _repeats]
    else:
        beside = [_steering, _controls] if step.steers else [_controls, _cosines]
        tables = [_doses, *beside, _trends, _asymmetry, _repeats]
    parts = [*results.poor_baselines.values(), *(table(results) for table in tables)]
    return "\n\n".join(filter(None, [*parts, results.signature]))


def _pair(row: Row) -> str:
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
    shares = {"in target": "on_target", "in other": "on_towards"}
    shares |= {f"in {language_name(results.axes.contrast)}": "contrasted"}
    shares |= {flag.replace("_", " "): flag for flag in flags}
    for row in rows:
        row["contrasted"] = contrasted.get((_pair(row), row["control"], row["alpha"]), 0)
    shares = {name: column for name, column in shares.items() if column in rows[0] and languages}
    lines = [
        [
            _pair(row),
            row["control"],
            f"{row['alpha']:g}",
            f"{row['score']:{digits}}",
            f"{row['delta']:+{digits}}",
            interval(row, f"+{digits}"),
            *(percent(row[column]) for column in shares.values()),
            significant(row["norm_removed"]),
            f"{significant(100 * row['share_removed'], 2)}%",
            str(row["sentences"]),
        ]
        for row in rows
        if row["alpha"] or row["control"] == "none"
    ]
    header = ["pair", "control", "alpha", "score", "change", "95% interval"]
    header += [
        *shares,
        "norm added" if results.step.steers else "norm removed",
        "of state",
        "N",
    ]
    resampled = " or ".join({row["resampled"]: None for row in rows})
    title = f"Mean sentence {results.scorer}, and its paired change (bootstrap over {resampled})"
    return f"{title}\n\n{aligned([header, *lines])}"


def _scan(results: Sweep) -> str:
    digits, top = f"+{results.digits}", results.strongest
    curves = by_series(results.summary(), "target", "axis", "control", "edited_layer")
    pairs, controls = list(results.pairs), list(dict.fromkeys(key[2] for key in curves))
    lines = [
        [
            _pair(rows[0]),
            rows[0]["control"],
            f"{rows[0]['edited_layer']}{'*' if rows[0]['selected'] else ''}",
            *(f"{row['delta']:{digits}}" for row in rows if row["alpha"]),
            interval(rows[results.alphas.index(top)], digits),
            str(rows[0]["sentences"]),
        ]
        for rows in curves.values()
    ]
    lines.sort(key=lambda line: (pairs.index(line[0]), controls.index(line[1])))
    doses = [f"alpha {alpha:g}" for alpha in results.alphas if alpha]
    header = ["pair", "control", "layer", *doses, f"95% interval at {top:g}", "N"]
    title = f"Change in {results.scorer} with one layer edited (* the thesis's rule selects it)"
    return f"{title}\n\n{aligned([header, *lines])}"


def _matrix(results: Sweep) -> str:
    digits, grids = f"+{results.digits}", []
    for (alpha,), cells in by_series(results.matrix(), "alpha").items():
        lines: dict[str, list[str]] = {}
        for cell in cells:
            start = [cell["target"], f"{cell['unrelated_delta']:{digits}}", str(cell["sentences"])]
            star = "*" if cell["p_holm"] < 0.05 else " "
            lines.setdefault(cell["target"], start).append(f"{cell['difference']:{digits}}{star}")
        axes = dict.fromkeys(f"{cell['axis']} axis" for cell in cells)
        header = [f"alpha {alpha:g}: into", f"control ({cells[0]['unrelated']})", "N", *axes]
        grids.append(aligned([header, *lines.values()]))
    title = (
        f"Change in {results.scorer} under the unrelated control, and how much more with each axis "
        f"removed\n(* p < 0.05 in a paired sign-flip test, Holm-corrected over the cells)"
    )
    return "\n\n".join([title, *grids])


def _steering(results: Sweep) -> str:
    digits, points = (
        results.digits,
        by_series(results.steering(), "target", "axis", "control", "alpha"),
    )
    lines = [
        [_pair(rows[0]), control, f"{alpha:g}"]
        + [cell for row in rows for cell in (f"{row['score']:{digits}}", interval(row, digits))]
        + [str(rows[0]["sentences"])]
        for (_, _, control, alpha), rows in points.items()
        if alpha or control == "none"
    ]
    header = ["pair", "control", "alpha", "target", "95% interval", "other", "95% interval", "N"]
    title = f"Mean sentence {results.scorer} against the references of both languages"
    return f"{title}\n\n{aligned([header, *lines])}" if lines else ""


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
    edit = "Steering" if results.step.steers else "Ablation"
    norm = f"norm, of {'steering' if results.step.steers else 'the ablation'}'s"
    header = ["pair", "control", "alpha", "difference", "95% interval", norm]
    title = f"{edit} minus each control, in {results.scorer} and paired by sentence"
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
