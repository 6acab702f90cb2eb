from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .tables import aligned, interval
from .tasks import Output, Task, runs_task

if TYPE_CHECKING:
    from ..studies.containment import Geometry
    from ..studies.engine import Engine


@click.command()
@options.model
@options.corpus
@click.option(
    "--languages", type=options.Listed(), help="[default: English and the families' languages]"
)
@options.sentences
@options.selection
@click.option(
    "--probes", is_flag=True, help="Probe the model's own translations for their quality."
)
@options.axes
@options.translation
@options.out
@options.file("--summary", "Write the curves' means and intervals, for all four measures.")
@options.file("--probes-out", "Write the probes' accuracy by language and layer.")
@options.file("--axes-out", "Write the axes as .safetensors.")
@options.cluster
@runs_task
def geometry(
    engine: "Engine",
    out: Path | None,
    summary: Path | None,
    probes_out: Path | None,
    axes_out: Path | None,
    **settings: Any,
) -> Task:
    """Project each language's states onto the languages' axes, select layers and probe."""
    from ..store.export import write_rows
    from ..studies import analyses

    settings["probes"] |= bool(probes_out)
    outputs = [
        Output(out),
        Output(summary, _write_curves),
        Output(probes_out, lambda results, path: write_rows(results.probes(), path)),
        Output(axes_out, lambda results, path: results.diagnostics.write(path), [".safetensors"]),
    ]
    return Task(analyses.geometry(engine, **options.given(settings)), outputs, _report)


def _write_curves(results: "Geometry", path: Path) -> None:
    import pyarrow as pa

    from ..store.export import write_rows
    from ..studies.containment import MEASURES

    curves = [results.curves(measure) for measure in MEASURES]
    write_rows(pa.concat_tables(curves, promote_options="permissive"), path)


def _report(results: "Geometry") -> str:
    parts = [_containment(results), _families(results), _probes(results), results.signature]
    return "\n\n".join(filter(None, parts))


def _containment(results: "Geometry") -> str:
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


def _families(results: "Geometry") -> str:
    if not (rows := results.asymmetry().to_pylist()):
        return "These languages make no family. Define one with --family."
    lines = [
        [
            f"{row['language']}/{row['axis']}",
            f"{row['delta_rho']:+.3f}",
            interval(row, "+.3f"),
            str(row["sentences"]),
            row["resampled"],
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


def _probes(results: "Geometry") -> str:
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
