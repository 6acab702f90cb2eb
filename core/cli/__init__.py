"""The `glottoscope` command. Commands import the engine when they run, so `--help` is quick."""

import atexit
import gc
import logging
import sys
from typing import Any

import click

from ..errors import GlottoscopeError
from ..version import VERSION
from .app import app
from .bundles import export, import_, runs
from .compare import compare
from .corpus import corpus
from .geometry import geometry
from .metrics import metrics
from .report import report, tables
from .run import run
from .sweep import sweep
from .trees import trees


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GlottoscopeError as error:
            raise click.ClickException(str(error)) from error
        except KeyboardInterrupt:
            click.echo("\nStopped. What was finished is stored: run again to go on.", err=True)
            ctx.exit(1)


class _Notes(logging.Handler):
    """Gives each note once, though all of a study's analyses may have it."""

    def __init__(self) -> None:
        super().__init__()
        self._given: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (note := record.getMessage()) not in self._given:
            self._given.add(note)
            click.echo(f"Note: {note}", err=True)


@click.group(cls=_Commands, commands=[app, compare, corpus, geometry, metrics, run, sweep, trees])
@click.version_option(VERSION, prog_name="glottoscope")
def commands() -> None:
    """See how a language model organises different languages."""
    logging.getLogger("glottoscope").handlers = [_Notes()]


for _command in (runs, export, import_, report, tables):
    commands.add_command(_command)


def _skip_last_collection() -> None:
    if "triton" not in sys.modules:  # it would report its uncollected objects as leaks
        gc.freeze()


def main() -> None:
    # An answer from the cache is mostly imports, whose objects are not worth collecting.
    gc.set_threshold(100_000)
    atexit.register(_skip_last_collection)
    commands()
