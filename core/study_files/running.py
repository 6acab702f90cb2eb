"""Running a study file's entries, once all have passed their checks."""

from collections.abc import Sequence

import click

from ..cli.entries import Entry
from ..cli.tasks import Task, check_outputs
from ..engine.engine import Engine
from .reading import Problems, StudyError


def prepare(entries: Sequence[Entry], engine: Engine, comet_python: str | None) -> list[Task]:
    """Look up every model, corpus and scorer, and check every setting, without any weights."""
    problems, tasks = Problems(), []
    for entry in entries:
        with problems.at(entry.name):
            tasks.append(entry.prepare(engine, comet_python))
    problems.refuse()
    try:
        check_outputs(tasks)
    except click.UsageError as error:
        several = len({entry.name for entry in entries}) < len(entries)
        hint = " With several models, put {model} in its name." * several
        raise StudyError(f"{error.message}{hint}") from error
    return tasks
