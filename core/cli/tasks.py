"""An analysis command in two steps, so that a study file can check all before any runs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from .progress import progress_bars

if TYPE_CHECKING:
    from ..engine.engine import Analysis, Engine, PathLike

# Options that say where the work is done and kept, and what may run there, not what it is.
PLACES = ("cache", "device", "scheduler", "workers", "trust_remote_code")


class Output(NamedTuple):
    path: Path | None  # None if it was not asked for
    write: Callable[[Any, Path], None] = lambda results, path: results.write(path)
    suffixes: Sequence[str] = (".csv", ".parquet", ".jsonl")


@dataclass(frozen=True)
class Task:
    """An analysis, with the files to write and the text to print from its results."""

    analysis: "Analysis[Any, Any]"
    outputs: Sequence[Output]
    report: Callable[[Any], str | bytes]

    def write(self, results: Any) -> None:
        for path, write, _ in self.outputs:
            if path:
                write(results, path)


def check_outputs(tasks: Sequence[Task]) -> None:
    from ..store.export import check_destination

    inputs = [file for task in tasks for file in task.analysis.files]
    written = set()
    for path, _, suffixes in (output for task in tasks for output in task.outputs):
        if path:
            check_destination(path, inputs, suffixes)
            if path.resolve() in written:
                raise click.UsageError(f"Two options name the same file to write: {path}.")
            written.add(path.resolve())


@contextmanager
def open_engine(
    cache: "PathLike | None" = None,
    device: str = "auto",
    scheduler: str | None = None,
    workers: int | None = None,
    trust_remote_code: bool = False,
) -> Iterator["Engine"]:
    from ..engine.engine import Engine
    from ..models.host import ModelHost
    from ..store import Store

    with ExitStack() as stack:
        cluster, host = None, ModelHost(device)
        if scheduler is not None or workers is not None:
            from ..engine.cluster import open_cluster

            cluster, host = stack.enter_context(open_cluster(scheduler, workers, device))
        yield Engine(Store(cache), host, cluster, trust_remote_code)


def runs_task(prepare: Callable[..., Task]) -> Callable[..., None]:
    """A command's body, from a function of the engine and the other options."""

    @wraps(prepare)
    def command(**options: Any) -> None:
        places = {name: options.pop(name) for name in PLACES if name in options}
        with open_engine(**places) as engine:
            task = prepare(engine, **options)
            check_outputs([task])
            with progress_bars() as show:
                results = engine.run(task.analysis, show)
        task.write(results)
        click.echo(task.report(results))

    return command
