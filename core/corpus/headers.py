"""What a table's header says of its columns."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from ..errors import CorpusError
from .languages import column_tag, parse_language
from .limits import within_limits

HEADER_WITHIN = 20
# For each role, the headers that give it, the best first.
ID = ("id", "sentence_id", "sent_id", "segment_id", "sid", "key", "index", "no", "sentence")
LANGUAGE = ("language", "lang", "language_code", "lang_code", "locale", "iso_639_3")
TEXT = ("text", "translation", "segment", "content", "sentence")
DOCUMENT = ("document", "document_id", "doc", "doc_id", "docid")
# They are Indonesian and Norwegian, but more often stand over row numbers.
NUMBERING = ("id", "no")
_LONGEST_NAME = 40


class Column(NamedTuple):
    label: str
    cells: Sequence[str]


class NoLanguages(CorpusError):
    """A table whose header names no language. Its `columns` can still be chosen by name."""

    def __init__(self, name: str, labels: Iterable[str] = ()) -> None:
        short = (label for label in labels if label.strip() and len(label) < _LONGEST_NAME)
        self.columns = tuple(dict.fromkeys(map(column_tag, short)))
        by_name = f" Or choose columns by name, as in --languages {','.join(self.columns[:2])}."
        super().__init__(
            f"{name} has no header that names languages. Its first row should have one per "
            f"column, such as en,de,ja, or be id,language,text.{by_name * (len(self.columns) > 1)}"
            f" For a text file per language, give the folder."
        )


def find(labels: Iterable[str], role: Sequence[str]) -> int | None:
    """The place of the column that has `role`."""
    plain = [re.sub(r"[\s-]+", "_", label.strip().lower()) for label in labels]
    return next((plain.index(name) for name in role if name in plain), None)


def language_in(label: str) -> str | None:
    """The Hub's data sets nest their languages, so a flattened one has `translation.de`."""
    return parse_language(label.removeprefix("translation."))


def is_long(labels: Sequence[str]) -> bool:
    """Whether it has a row for each translation, and not a column for each language."""
    named = [label for label in _languages(labels) if label.lower() not in NUMBERING]
    roles = sum(find(labels, role) is not None for role in (ID, TEXT))
    return find(labels, LANGUAGE) is not None and len(named) < roles


def evidence(cells: Sequence[str], wanted: Collection[str]) -> int:
    """2 or more for a row that is a header; 1 for one that may be a title, such as "English"."""
    if is_long(cells):
        return len(cells)
    named, asked = _languages(cells), set(map(column_tag, wanted))
    chosen = sum(column_tag(cell) in asked for cell in cells if cell.strip() not in named)
    # Beside another cell, one code is enough: "Yes,No" further down would count for two.
    codes = (n for n in named if len(n) == 2 and not n.istitle() and n.lower() not in NUMBERING)
    return max(len(named) + chosen, 2 * (any(codes) and sum(map(bool, cells)) > 1))


def is_title(cells: Sequence[str], below: Iterable[Sequence[str]]) -> bool:
    """Whether it reads like "News in English, German, Japanese", over a header with those."""
    header = next((row for row in below if sum(map(bool, row)) > 1), cells)
    if " " not in cells[0] or _languages(cells[:1]) or header == cells:
        return False
    listed, named = (
        {str(language_in(cell)).partition("-")[0] for cell in _languages(row)}
        for row in (cells, header)
    )
    return bool(listed) and (is_long(header) or (listed <= named and evidence(header, ()) > 1))


def header_place(scores: Sequence[int]) -> int | None:
    """Among rows with this much `evidence`, the header."""
    return next((n for needed in (2, 1) for n, score in enumerate(scores) if score >= needed), None)


def columns_of(header: Sequence[str], rows: Iterable[Sequence[str]], name: str) -> list[Column]:
    labels = [label.strip() for label in header]
    below = (row for row in rows if row != header)  # files joined together repeat their header
    kept = within_limits(below, name, len(labels), long=is_long(labels))
    return [Column(c[0], c[1:]) for c in zip_longest(labels, *kept, fillvalue="")]


def _languages(cells: Iterable[str]) -> list[str]:
    return [c for c in map(str.strip, cells) if len(c) < _LONGEST_NAME and language_in(c)]
