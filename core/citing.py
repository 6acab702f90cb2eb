"""A methods paragraph, and the entries of `references.bib` that it cites."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .figures.table import escaped
from .version import VERSION

_MARK = "\0"  # around the keys of a citation; no setting can hold it


def cite(*keys: str) -> str:
    """A citation in brackets, to put in a sentence."""
    return f"{_MARK}{','.join(keys)}{_MARK}"


@dataclass(frozen=True, repr=False)
class Paragraph:
    """What a run did, for a paper's methods. It prints as its `text` and its `bibtex`."""

    _marked: str

    @property
    def text(self) -> str:
        """With citations as names and years."""
        parts = self._marked.split(_MARK)
        parts[1::2] = [f"({'; '.join(map(_named, keys.split(',')))})" for keys in parts[1::2]]
        return "".join(parts)

    @property
    def latex(self) -> str:
        """With citations as natbib's `\\citep`."""
        parts = self._marked.split(_MARK)
        return "".join(rf"\citep{{{p}}}" if n % 2 else escaped(p) for n, p in enumerate(parts))

    @property
    def bibtex(self) -> str:
        """The references that it cites."""
        return bibtex([self])

    def __repr__(self) -> str:
        return f"{self.text}\n\n{self.bibtex}"


def bibtex(paragraphs: Iterable[Paragraph]) -> str:
    """Each reference once, in the order of its first citation."""
    cited = (keys for own in paragraphs for keys in own._marked.split(_MARK)[1::2])
    keys = dict.fromkeys(key for keys in cited for key in keys.split(","))
    return "\n\n".join(_entries()[key] for key in keys) + "\n"


@cache
def _entries() -> dict[str, str]:
    text = Path(__file__).with_name("references.bib").read_text("utf-8").replace("VERSION", VERSION)
    return {found[1]: found[0] for found in re.finditer(r"(?ms)^@\w+\{(\w+),.*?^\}", text)}


def _named(key: str) -> str:
    fields = dict(re.findall(r"(?m)^  (\w+) = \{(.*)\},?$", _entries()[key]))
    names = [name.partition(",")[0].strip("{}") for name in fields["author"].split(" and ")]
    several = len(names) > 2 or "others" in names
    return f"{f'{names[0]} et al.' if several else ' and '.join(names)}, {fields['year']}"
