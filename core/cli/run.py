import copy
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from ..figures.text import aligned, figure
from . import options
from .entries import replaceable
from .progress import progress_bars
from .tasks import PLACES, open_engine

if TYPE_CHECKING:
    from ..engine.survey import Survey


def _hidden(option: click.Option) -> click.Option:
    option = copy.copy(option)
    option.hidden = True
    return option


@click.command(params=list(map(_hidden, replaceable().values())))
@click.argument("study", metavar="STUDY.toml")
@click.option(
    "--dry-run",
    is_flag=True,
    help="Show what is stored, what is missing and the memory needed. No weights are loaded.",
)
@click.option("--show", is_flag=True, help="Print the study file, to copy and change.")
@options.cluster
@options.comet_python
@options.device
@options.trust_remote_code
@options.cache
@click.pass_context
def run(
    context: click.Context,
    study: str,
    dry_run: bool,
    show: bool,
    comet_python: str | None,
    **given: Any,
) -> None:
    """Run the analyses in a study file, or a shipped study: demo, structure-paper or thesis.

    An option of those analyses, such as --model, --corpus, --encoding or --limit, replaces the
    file's value in every analysis that takes it.
    """
    from ..engine.engine import warn
    from ..study_files.reading import read_study, study_text
    from ..study_files.running import prepare

    if show:
        click.echo(study_text(study).encode(), nl=False)
        return
    places = {name: given.pop(name) for name in PLACES}
    typed = (n for n in given if context.get_parameter_source(n) is ParameterSource.COMMANDLINE)
    entries = read_study(study, {name: given[name] for name in typed})
    with open_engine(**places) as engine:
        tasks = prepare(entries, engine, comet_python)
        for number, (entry, task) in enumerate(zip(entries, tasks, strict=True), 1):
            click.echo("\n" * (number > 1) + f"== {number} of {len(tasks)}. {entry.title}\n")
            if dry_run:
                from ..engine.survey import survey

                warn(task.analysis.notes)
                click.echo(_report(survey(task.analysis, engine)))
                continue
            with progress_bars() as show_progress:
                results = engine.run(task.analysis, show_progress)
            task.write(results)
            click.echo(task.report(results))


def _report(survey: "Survey") -> str:
    lines = [[n, figure(c.stored, ",d"), f"{c.missing:,}"] for n, c in survey.stages.items()]
    parts = [aligned([["", "stored", "missing"], *lines]), ""] if lines else []
    parts += [f"Then {survey.later}."] if survey.later else []
    parts += ["Everything is stored."] if survey.complete else []
    for model, memory in survey.memory.items():
        if memory is None:
            parts.append(f"{model.label} cannot be had here, so its size is not known.")
            continue
        cache = f", and up to {_size(memory.cache)} more to generate" if memory.cache else ""
        parts.append(f"{model.label} needs about {_size(memory.weights)} in {model.dtype}{cache}.")
    return "\n".join(parts)


def _size(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.3g} MB"
