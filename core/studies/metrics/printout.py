"""What `glottoscope metrics` prints."""

from ...printing import aligned, figure, interval
from .results import Metrics
from .settings import KIND_OF, LABELS


def printout(results: Metrics, pivot: str, layer: int | None) -> str:
    if (comparison := results.comparison) and layer is None:
        layer = comparison.landmarks["middle"]
    parts = [_table(results, name, pivot, layer) for name in results.names]
    if comparison and layer is not None:
        parts.append(_glance(results, pivot, layer))
    return "\n\n".join(filter(None, [*parts, results.signature]))


def _table(results: Metrics, name: str, pivot: str, layer: int | None) -> str:
    label, digits = LABELS[name]
    if reason := results.unavailable.get(name):
        return f"{label}: not available. {reason}"
    if KIND_OF[name] == "alignment":
        return _profile(results, name, pivot)
    rows = [r for r in results.summary(name, pivot).to_pylist() if r["layer"] in (None, layer)]
    columns = {
        "value": [figure(row["value"], digits) for row in rows],
        "95% interval": [interval(row, digits) for row in rows],
        "unrelated": [figure(row["unrelated"], digits) for row in rows],
        "sd": [figure(row["sd"], digits) for row in rows],
        "median": [figure(row["median"], digits) for row in rows],
        "N": [figure(row["sentences"], "d") for row in rows],
        "note": [row["note"] or "-" for row in rows],
    }
    shown = [[title, *cells] for title, cells in columns.items() if set(cells) - {"-"}]
    names = ["", *("/".join(filter(None, [row["language"], row["other"]])) for row in rows)]
    at = f" at layer {layer}" if rows and rows[0]["layer"] is not None else ""
    return f"{label}{at}\n\n{aligned(list(zip(names, *shown, strict=True)))}"


def _profile(results: Metrics, name: str, pivot: str) -> str:
    (label, digits), rows = LABELS[name], results.summary(name, pivot).to_pylist()
    if not (valued := [row for row in rows if row["value"] is not None]):
        return f"{label}: not available. {rows[0]['note']}" if rows else ""
    columns: dict[str, list[str]] = {}
    for row in rows:
        columns.setdefault(f"{pivot}/{row['other']}", []).append(figure(row["value"], digits))
    layers = ["layer", *map(str, dict.fromkeys(row["layer"] for row in rows))]
    lines = list(zip(layers, *([pair, *cells] for pair, cells in columns.items()), strict=True))
    chance = max(row["chance"] for row in valued)
    return f"{label} by layer (chance is {chance:{digits}})\n\n{aligned(lines)}"


def _glance(results: Metrics, pivot: str, layer: int) -> str:
    glance = results.glance(pivot, layer)
    lines = [[LABELS[m][0], f"{r:+.2f}"] for m, r in glance.correlations().items() if r is not None]
    title = f"Rank correlation over languages with tree distance from {pivot}, at layer {layer}"
    return f"{title}\n\n{aligned(lines)}" if lines else ""
