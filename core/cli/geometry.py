from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .tasks import Output, Task, runs_task

if TYPE_CHECKING:
    from ..engine.engine import Engine
    from ..studies.geometry.results import Geometry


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
    from ..studies.geometry.printout import printout

    settings["probes"] |= bool(probes_out)
    outputs = [
        Output(out),
        Output(summary, _write_curves),
        Output(probes_out, lambda results, path: write_rows(results.probes(), path)),
        Output(axes_out, lambda results, path: results.diagnostics.write(path), [".safetensors"]),
    ]
    return Task(analyses.geometry(engine, **options.given(settings)), outputs, printout)


def _write_curves(results: "Geometry", path: Path) -> None:
    import pyarrow as pa

    from ..store.export import write_rows
    from ..studies.geometry.results import MEASURES

    curves = [results.curves(measure) for measure in MEASURES]
    write_rows(pa.concat_tables(curves, promote_options="permissive"), path)
