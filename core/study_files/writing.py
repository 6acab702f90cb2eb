"""Entries as shell commands and as a study file. Users' text stays text in both."""

import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..cli.entries import Entry, parameters


def command_line(entry: Entry, more: Sequence[str] = ()) -> str:
    """For bash or zsh. `more` are the caller's own flags, such as --trust-remote-code."""
    parts = [" ".join(map(_quoted, words)) for words in [*_arguments(entry), more] if words]
    separator = " " if len(parts) < 2 else " \\\n  "
    return separator.join([f"glottoscope {entry.command}", *parts])


def study_file(entries: Sequence[Entry]) -> str:
    tables = []
    for entry in entries:
        values = {"command": entry.command, **entry.options}
        tables.append(["[[analysis]]", *(f"{key} = {_toml(v)}" for key, v in values.items())])
    return "\n\n".join(map("\n".join, tables)) + "\n"


def _arguments(entry: Entry) -> Iterator[list[str]]:
    for name, value in entry.options.items():
        option = parameters(entry.command)[name]
        if option.is_flag:
            yield option.opts[:1] if value else option.secondary_opts[:1]
        elif isinstance(value, Mapping):
            yield from ([option.opts[0], f"{key}={text}"] for key, text in value.items())
        else:
            for each in value if option.multiple else [value]:
                items = each if isinstance(each, list | tuple) else [each]
                yield [option.opts[0], ",".join(map(str, items))]


def _quoted(word: str) -> str:
    """A terminal acts on a pasted control character even inside quotes, so none is left."""
    if word.isprintable():
        # zsh would take a leading = for the path of a program.
        return f"''{word}" if word[:1] == "=" and shlex.quote(word) == word else shlex.quote(word)
    return f"$'{''.join(map(_escaped, word))}'"


def _escaped(character: str) -> str:
    if character.isprintable() and character not in "\\'!":
        return character
    if character in "\n'":
        return "\\n" if character == "\n" else "\\'"
    return "".join(f"\\x{byte:02x}" for byte in character.encode(errors="surrogateescape"))


def _toml(value: Any) -> str:
    """But for tables, JSON's values are also TOML's."""
    if isinstance(value, Mapping):
        return f"{{ {', '.join(f'{_toml(key)} = {_toml(v)}' for key, v in value.items())} }}"
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)
