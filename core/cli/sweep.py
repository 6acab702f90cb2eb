from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .tables import aligned, interval
from .tasks import Output, Task, runs_task

if TYPE_CHECKING:
    from ..studies.dose_response import Sweep
    from ..studies.engine import Engine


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

    wanted = controls or control or False
    analysis = analyses.sweep(engine, controls=wanted, **options.given(settings))
    return Task(analysis, [Output(out), Output(summary, _write_summary)], _report)


def _write_summary(results: "Sweep", path: Path) -> None:
    import pyarrow as pa

    from ..store.export import write_rows
    from ..studies.dose_response import GROUPS

    tables = [table for group in GROUPS if len(table := results.summary(group))]
    write_rows(pa.concat_tables(tables, promote_options="permissive"), path)


def _report(results: "Sweep") -> str:
    parts = [_doses(results), _trends(results), _asymmetry(results), _repeats(results)]
    return "\n\n".join(filter(None, [*parts, results.signature]))


def _pair(row: dict[str, Any]) -> str:
    return f"{row['target']}/{row['axis']}"


def _doses(results: "Sweep") -> str:
    languages = results.output_languages().to_pylist()
    english = {
        (_pair(row), row["control"], row["alpha"]): row["share"]
        for row in languages
        if row["output_language"] == "en"
    }
    rows = results.summary().to_pylist()
    digits = results.digits
    lines = [
        [
            _pair(row),
            row["control"],
            f"{row['alpha']:g}",
            f"{row['score']:{digits}}",
            f"{row['delta']:+{digits}}",
            interval(row, f"+{digits}"),
            f"{row['on_target']:.0%}",
            f"{english.get((_pair(row), row['control'], row['alpha']), 0):.0%}",
            f"{row['share_removed']:.1%}",
            str(row["sentences"]),
        ]
        for row in rows
        if row["alpha"] or row["control"] == "none"
    ]
    header = ["pair", "control", "alpha", "score", "change", "95% interval"]
    header += ["in target", "in English", "norm removed", "N"]
    resampled = " or ".join({row["resampled"]: None for row in rows})
    title = f"Mean sentence {results.scorer}, and its paired change (bootstrap over {resampled})"
    return f"{title}\n\n{aligned([header, *lines])}"


def _trends(results: "Sweep") -> str:
    digits = f"+{results.digits}"
    lines = [
        [
            _pair(row),
            row["control"],
            f"{row['slope']:{digits}}",
            interval(row, digits),
            "yes" if row["monotonic"] else "no",
            f"{row['monotonic_share']:.0%}",
        ]
        for row in results.trends().to_pylist()
    ]
    header = ["pair", "control", "slope", "95% interval", "monotonic", "in resamples"]
    return f"Change per unit of alpha\n\n{aligned([header, *lines])}"


def _asymmetry(results: "Sweep") -> str:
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


def _repeats(results: "Sweep") -> str:
    digits = f"+{results.digits}"
    lines = [
        [
            row["target"],
            f"{row['changed']:.1%}",
            f"{row['delta']:{digits}}",
            interval(row, digits),
            str(row["sentences"]),
        ]
        for row in results.repeated_baseline().to_pylist()
    ]
    header = ["target", "outputs changed", "change in score", "95% interval", "N"]
    return f"The baseline again, in other batches\n\n{aligned([header, *lines])}" if lines else ""
