from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .tasks import Output, Task, runs_task

if TYPE_CHECKING:
    from ..engine.engine import Engine
    from ..studies.sweep.results import Sweep


@click.command()
@options.model
@click.option(
    "--pairs",
    type=options.Listed(),
    help="As in gl/es: translate English into Galician with the Spanish axis removed.",
)
@click.option(
    "--preset",
    "presets",
    type=options.Listed(),
    help="The thesis's pairs, both ways: romance, germanic, null-pairs.",
)
@click.option("--reverse", is_flag=True, help="Add each pair's reverse.")
@click.option("--alphas", type=options.Listed(click.FLOAT), help="[default: 0.1,0.2,0.3,0.4,0.5]")
@click.option(
    "--layers",
    type=options.Listed(click.INT),
    help="The layers to edit.  [default: selected as by geometry]",
)
@click.option("--controls", is_flag=True, help="Add all three controls.")
@click.option(
    "--control", type=options.Listed(), help="Add only some of them: unrelated, random, orthogonal."
)
@click.option("--unrelated", metavar="LANGUAGE", help="The unrelated control's language.")
@click.option(
    "--positions",
    type=click.Choice(["all", "generated"]),
    help="Edit the prompt too (default), or only where the answer is predicted.",
)
@click.option(
    "--edited-trees",
    type=click.IntRange(0),
    metavar="N",
    help="Also store the first N sentences' trees at each dose, for the Ablation page's demo.",
)
@options.corpus
@options.sentences
@options.selection
@options.axes
@options.translation
@click.option("--languages", hidden=True, expose_value=False)  # the pairs name them
@options.out
@options.file(
    "--summary", "Write each dose's means and intervals, also for the good and bad groups."
)
@options.cluster
@runs_task
def sweep(
    engine: "Engine",
    controls: bool,
    control: list[str] | None,
    out: Path | None,
    summary: Path | None,
    **settings: Any,
) -> Task:
    """Remove a language's axis while the model translates, dose by dose."""
    from ..studies import analyses
    from ..studies.sweep.printout import printout

    wanted = controls or control or False
    analysis = analyses.sweep(engine, controls=wanted, **options.given(settings))
    return Task(analysis, [Output(out), Output(summary, _write_summary)], printout)


def _write_summary(results: "Sweep", path: Path) -> None:
    import pyarrow as pa

    from ..store.export import write_rows
    from ..studies.sweep.results import GROUPS

    tables = [table for group in GROUPS if len(table := results.summary(group))]
    write_rows(pa.concat_tables(tables, promote_options="permissive"), path)
