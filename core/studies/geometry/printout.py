"""What `glottoscope geometry` prints."""

from collections import defaultdict

from ...geometry.axes import second_half
from ...printing import aligned, interval
from .results import Geometry, resampled_units


def printout(results: Geometry) -> str:
    parts = [
        _containment(results),
        _families(results),
        _shares(results),
        _probes(results),
        results.signature,
    ]
    return "\n\n".join(filter(None, parts))


def _containment(results: Geometry) -> str:
    rows = {(row["language"], row["axis"]): row for row in results.containment().to_pylist()}
    axes = results.axis_languages
    lines = [
        [a, *(f"{rows[a, b]['rho']:+.3f}" for b in axes), str(rows[a, axes[0]]["sentences"])]
        for a in results.languages
    ]
    title = "Identity score rho of each language (row) on each axis (column)"
    return f"{title}\n\n{aligned([['', *axes, 'N'], *lines])}"


def _listed(layers: list[int]) -> str:
    return ",".join(map(str, layers)) or "none"


def _families(results: Geometry) -> str:
    if not (rows := results.asymmetry().to_pylist()):
        return "These languages make no family. Define one with --family."
    lines = [
        [
            f"{row['language']}/{row['axis']}",
            f"{row['delta_rho']:+.3f}",
            interval(row, "+.3f"),
            str(row["sentences"]),
            resampled_units(row),
            _listed(results.select(row["language"], row["axis"])[0]),
        ]
        for row in rows
    ]
    header = ["pair", "delta_rho", "95% interval", "N", "resampled", "selected layers"]
    common = [
        f"Layers of the family {family}: {_listed(layers)}"
        + ("" if layers else ". Its pairs share no layer, so a sweep needs --layers.")
        for family, layers in results.family_layers().items()
    ]
    return "\n".join([aligned([header, *lines]), "", *common])


def _shares(results: Geometry) -> str:
    pairs = defaultdict(list)
    for row in results.selection_shares().to_pylist():
        pairs[f"{row['language']}/{row['axis']}"].append(f"{row['share']:.0%}")
    header = ["pair", *map(str, second_half(results.layers[-1]))]
    lines = [[pair, *shares] for pair, shares in pairs.items()]
    title = "How often each layer is selected when the measured and axis sentences are resampled"
    return f"{title}\n\n{aligned([header, *lines])}" if lines else ""


def _probes(results: Geometry) -> str:
    rows = sorted(results.probes().to_pylist(), key=lambda row: (row["accuracy"], -row["layer"]))
    best = {row["language"]: row for row in rows}
    lines = [
        [
            tag,
            str(row["layer"]),
            f"{row['accuracy']:.3f}",
            interval(row, ".3f"),
            *(f"{row[name]:.3f}" for name in ("chance", "length_only")),
            str(row["sentences"]),
        ]
        for tag in results.languages
        if (row := best.get(tag))
    ]
    header = ["language", "layer", "accuracy", "95% interval", "chance", "length only", "N"]
    title = "Quality probes at their best layer, which flatters them, as it is the best of many"
    return f"{title}\n\n{aligned([header, *lines])}" if lines else ""
