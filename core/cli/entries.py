"""One analysis as a command's name and options. The commands define which keys there are."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

import click

from .compare import compare
from .geometry import geometry
from .metrics import metrics
from .sweep import sweep
from .tasks import PLACES, Task
from .trees import trees

if TYPE_CHECKING:
    from ..engine.engine import Engine

COMMANDS = {str(command.name): command for command in (trees, compare, metrics, geometry, sweep)}
# A study file may come from anyone, so it names no program to run and no machine to run on.
CALLERS_OWN = frozenset({*PLACES, "comet_python"})


@dataclass(frozen=True)
class Entry:
    """`options` are by keyword, and hold only what differs from the command's defaults."""

    command: str
    options: Mapping[str, Any]
    name: str = field(default="", compare=False)  # for messages

    @property
    def title(self) -> str:
        models = [self.values["model"], self.options.get("against")]
        return f"{self.command}: {' against '.join(filter(None, models))}"

    @property
    def values(self) -> dict[str, Any]:
        return {**defaults(self.command), **self.options}

    def prepare(self, engine: "Engine", comet_python: str | None) -> Task:
        values = {name: value for name, value in self.values.items() if name not in PLACES}
        if "comet_python" in values:
            values["comet_python"] = comet_python
        body = COMMANDS[self.command].callback
        assert body
        return inspect.unwrap(body)(engine, **values)


@cache
def parameters(command: str) -> dict[str, click.Option]:
    """The options that a study file can give to a command, by keyword."""
    return {
        str(option.name): option
        for option in COMMANDS[command].params
        if isinstance(option, click.Option)
        and option.expose_value
        and option.name not in CALLERS_OWN
    }


def defaults(command: str) -> dict[str, Any]:
    return COMMANDS[command].make_context(command, [], resilient_parsing=True).params


def is_output(option: click.Option) -> bool:
    return isinstance(option.type, click.Path)


def replaceable() -> dict[str, click.Option]:
    """The options whose value a caller can replace in all of a study's analyses at once."""
    return {
        name: option
        for command in COMMANDS
        for name, option in parameters(command).items()
        if not is_output(option) and name not in ("against", "text")
    }
