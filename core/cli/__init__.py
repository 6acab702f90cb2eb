"""The `glottoscope` command. Commands import the engine when they run, so `--help` is quick."""

import atexit
import gc
import logging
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
from .sweep import sweep
from .trees import trees


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GlottoscopeError as error:
            raise click.ClickException(str(error)) from error


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(f"Note: {record.getMessage()}", err=True)


@click.group(cls=_Commands, commands=[app, compare, corpus, geometry, metrics, sweep, trees])
@click.version_option(VERSION, prog_name="glottoscope")
def commands() -> None:
    """See how a language model organises different languages."""
    logging.getLogger("glottoscope").handlers = [_Notes()]


for _command in (runs, export, import_):
    commands.add_command(_command)


def main() -> None:
    # An answer from the cache is mostly imports, whose objects are not worth collecting.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    commands()
