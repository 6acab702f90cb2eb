"""Progress bars on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from ..engine.runner import Progress


@contextmanager
def progress_bars() -> Iterator[Callable[["Progress"], None]]:
    """Give a callback for the runner that keeps one bar for each stage."""
    from tqdm import tqdm

    bars: dict[str, Any] = {}

    def show(progress: "Progress") -> None:
        if progress.activity == "Loading the model":
            click.echo("Loading the model…", err=True)
            return
        if not progress.counts:  # the next study begins
            close()
            bars.clear()
        for name, (done, total) in progress.counts.items():
            if name not in bars:
                bars[name] = tqdm(
                    desc=f"{name:<12}",
                    total=total,
                    position=len(bars),
                    bar_format="{l_bar}{bar}| {n_fmt}/{total_fmt} [{elapsed}{postfix}]",
                    mininterval=0.1 if sys.stderr.isatty() else 10,  # spare a log file
                )
            bars[name].update(done - bars[name].n)
        if bars and progress.seconds_left is not None:
            left = f"{tqdm.format_interval(progress.seconds_left)} left"
            next(iter(bars.values())).set_postfix_str(left, refresh=False)
        if all(done == total for done, total in progress.counts.values()):
            close()

    def close() -> None:
        for bar in bars.values():
            bar.close()

    try:
        yield show
    finally:
        close()
