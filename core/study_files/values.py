"""A study file's values, checked against the options that they are for."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from ..cli.entries import is_output
from ..cli.options import Listed
from ..corpus.sources import is_name
from ..errors import GlottoscopeError

# The options that take a path or a name, with the names that are never taken for a path.
_NAMES = {
    "model": (),
    "against": (),
    "corpus": ("starter", "starter-axes"),
    "axis_corpus": ("starter", "starter-axes"),
    "scorer": ("auto", "chrf", "bleu", "ter", "kiwi", "comet"),
}


def checked(option: click.Option, value: Any) -> Any:
    """`value` as the command would get it from the command line."""
    if option.name == "axis_prompts":
        if isinstance(value, Mapping) and all(isinstance(v, str) for v in value.values()):
            return dict(value)
        raise _wrong(value, 'a table, as in { gn = "… {sentence}" }')
    try:
        if not option.multiple:
            return _converted(option.type, value)
        several = value if isinstance(value, list | tuple) else [value]
        return tuple(_converted(option.type, each) for each in several)
    except click.BadParameter as error:
        raise GlottoscopeError(error.message) from error


def located(option: click.Option, value: Any, folder: Path) -> Any:
    """`value`, with a relative path taken from `folder`."""
    if is_output(option):
        return folder / os.path.expanduser(value)
    if option.name not in _NAMES or value in _NAMES[option.name]:
        return value
    name = value.strip()
    path = folder / os.path.expanduser(name)
    if name and (os.path.exists(path) or name.startswith((".", "~")) or name.endswith(".ckpt")):
        return str(path)
    if os.path.exists(name):  # it would be read in place of what is published under that name
        raise GlottoscopeError(
            f"{name!r} is in the current folder, but a study file's paths start from its own, "
            f"{folder}."
        )
    is_path = option.name in ("corpus", "axis_corpus") and not is_name(name)
    return str(path) if is_path else name


def _converted(kind: click.ParamType, value: Any) -> Any:
    if isinstance(kind, Listed):
        if not isinstance(value, str):
            items = value if isinstance(value, list | tuple) else [value]
            value = ",".join(str(_converted(kind.each, item)) for item in items)
    elif isinstance(kind, click.types.BoolParamType):
        _require(value, bool, "true or false, without quotes")
    elif isinstance(kind, click.types.IntParamType):
        _require(value, int, "a whole number, without quotes")
    elif isinstance(kind, click.types.FloatParamType):
        _require(value, int | float, "a number, without quotes")
    else:
        value = os.fspath(value) if isinstance(value, os.PathLike) else value
        _require(value, str, "text in quotes")
        if "\0" in value:
            raise _wrong(value, "text without a null character")
    return kind.convert(value, None, None)


def _require(value: Any, kind: Any, wanted: str) -> None:
    if not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool):
        raise _wrong(value, wanted)


def _wrong(value: Any, wanted: str) -> GlottoscopeError:
    return GlottoscopeError(
        f"{json.dumps(value, ensure_ascii=False, default=str)} is not {wanted}."
    )
