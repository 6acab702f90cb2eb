"""From a study file to its entries. All that is wrong with its keys is refused at once."""

import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ..cli.entries import CALLERS_OWN, COMMANDS, Entry, is_output, parameters, replaceable
from ..errors import GlottoscopeError
from .values import checked, located

SHIPPED = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
# A nearer setting of one of these replaces a farther setting of the other.
_RIVALS = {"limit": "sample", "sample": "limit", "controls": "control", "control": "controls"}


class StudyError(GlottoscopeError):
    """A study file that cannot be run. It has a line for each cause."""


class Problems:
    """Gathers errors, so that one attempt shows them all. A repeated one is given once."""

    def __init__(self) -> None:
        self._places: dict[str, str] = {}

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        try:
            yield
        except GlottoscopeError as error:
            self._places.setdefault(str(error), place)

    def refuse(self) -> None:
        if self._places:
            raise StudyError("\n".join(f"{at}: {error}" for error, at in self._places.items()))


def study_text(study: str | os.PathLike[str]) -> str:
    path = _path(study)
    try:
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise StudyError(
            f"Cannot read the study file {path}: {error.strerror}. Give a .toml file, or one of "
            f"{', '.join(SHIPPED)}."
        ) from error
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise StudyError(f"{path} is not UTF-8 (line {line}). Save it as UTF-8.") from error


def read_study(study: str | os.PathLike[str], replaced: Mapping[str, Any] = {}) -> list[Entry]:
    """The analyses of a file or of a shipped study, one for each model, in order.

    `replaced` values count in every analysis that takes them, whatever the file says.
    """
    path = _path(study)
    shared, analyses = _tables(study_text(study), path.name)
    # Nobody keeps data inside the installed package.
    folder = Path.cwd() if path in SHIPPED.values() else path.absolute().parent
    problems, entries, commands = Problems(), list[Entry](), {}
    for number, table in enumerate(analyses, 1):
        with problems.at(f"{path.name}, analysis {number}"):
            commands[number] = _command(table.pop("command", None))
    problems.refuse()
    for place, keys in (path.name, shared), ("The options", replaced):
        for key in keys:
            with problems.at(place):
                _refuse_unknown(key, set(commands.values()))
                if keys is replaced and not any(
                    _keyword(key, c) in replaceable() for c in COMMANDS
                ):
                    raise GlottoscopeError(f"{key} can only be set in the file.")

    for (number, command), table in zip(commands.items(), analyses, strict=True):
        name = f"{path.name}, analysis {number} ({command})"
        for key in table:
            with problems.at(name):
                _refuse_unknown(key, [command])
        options: dict[str, Any] = {}
        for place, values, start in [
            (path.name, shared, folder),
            (name, table, folder),
            ("The options", replaced, Path.cwd()),
        ]:
            nearer = _options(command, values, start, problems, place)
            options = {k: v for k, v in options.items() if _RIVALS.get(k) not in nearer} | nearer
        for key, option in parameters(command).items():
            with problems.at(name):
                if option.required and key not in {*options, *shared, *table}:
                    raise GlottoscopeError(f"It needs the key {key}.")
        entries += _by_model(Entry(command, options, name))
    problems.refuse()
    return [entry for index, entry in enumerate(entries) if entry not in entries[:index]]


def _path(study: str | os.PathLike[str]) -> Path:
    return SHIPPED[study] if study in SHIPPED else Path(os.path.expanduser(study))


def _tables(text: str, name: str) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The keys that the analyses share, and each one's own."""
    try:
        shared = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = " Put a path with backslashes in single quotes." * ("\\" in text)
        raise StudyError(f"{name} is not valid TOML: {error}.{hint}") from error
    analyses = shared.pop("analysis", None)
    if not (analyses and isinstance(analyses, list) and all(isinstance(a, dict) for a in analyses)):
        tables = [key for key, value in shared.items() if isinstance(value, dict | list)]
        near = get_close_matches("analysis", tables, 1)
        raise StudyError(
            f"{name} lists no analyses. Start each with the line [[analysis]]"
            f"{f', not {near[0]}' if near else ''}, and give it a command."
        )
    return shared, analyses


def _command(command: object) -> str:
    if not isinstance(command, str) or command not in COMMANDS:
        wrong = "It needs the key command" if command is None else f"No command is {command!r}"
        raise GlottoscopeError(f"{wrong}. Use {', '.join(COMMANDS)}.")
    return command


def _keyword(key: str, command: str) -> str | None:
    """A key is the library's keyword or the command line's flag, with either kind of dash."""
    for name, option in parameters(command).items():
        if key.replace("_", "-") in (name.replace("_", "-"), option.opts[0].removeprefix("--")):
            return name
    return None


def _refuse_unknown(key: str, commands: Iterable[str]) -> None:
    if any(_keyword(key, command) for command in commands):
        return
    if key.replace("-", "_") in CALLERS_OWN:
        flag = key.replace("_", "-")
        raise GlottoscopeError(f"{key} cannot be set in a study file. Give `run` --{flag}.")
    if others := [command for command in COMMANDS if _keyword(key, command)]:
        raise GlottoscopeError(f"The key {key} has no effect here. It is for {', '.join(others)}.")
    known = {name for command in commands for name in parameters(command)}
    near = get_close_matches(key.lower(), known, 1)
    hint = f"Did you mean {near[0]}?" if near else f"There are {', '.join(sorted(known))}."
    raise GlottoscopeError(f"There is no key {key!r}. {hint}")


def _options(
    command: str, values: Mapping[str, Any], folder: Path, problems: Problems, place: str
) -> dict[str, Any]:
    """Those of `values` that `command` takes. `model` is always a list."""
    options: dict[str, Any] = {}
    for key, value in values.items():
        if (name := _keyword(key, command)) is None:
            continue
        if (command, name) == ("sweep", "controls") and isinstance(value, list | tuple | str):
            name = "control"
        option = parameters(command)[name]
        with problems.at(place):
            try:
                if name in options:
                    raise GlottoscopeError("it is given twice, under two spellings.")
                several = name == "model" and isinstance(value, list | tuple) and value
                found = [located(option, checked(option, v), folder) for v in several or [value]]
            except GlottoscopeError as error:
                raise GlottoscopeError(f"{key}: {error}") from error
            options[name] = found if name == "model" else found[0]
    return options


def _by_model(entry: Entry) -> Iterator[Entry]:
    """In the name of a file to write, {model} is the model's name without its owner or folder."""
    for model in entry.options.get("model") or [entry.values["model"]]:
        options = {**entry.options, "model": model}
        for key, option in parameters(entry.command).items():
            if key in options and is_output(option):
                options[key] = Path(str(options[key]).replace("{model}", Path(model).name))
        yield Entry(entry.command, options, entry.name)
