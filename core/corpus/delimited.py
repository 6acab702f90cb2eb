"""The columns of a CSV or TSV file."""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from ..errors import CorpusError
from .headers import (
    HEADER_WITHIN,
    Column,
    NoLanguages,
    columns_of,
    evidence,
    header_place,
    is_title,
)
from .text import lines_of, read_text

_DELIMITERS = ",;\t|"
_LONGEST_HEADER = 100_000


def delimited_columns(path: Path, encoding: str, wanted: Collection[str]) -> list[Column]:
    text = read_text(path, encoding)
    delimiter, skipped = _find_header(text, path.name, wanted)
    if delimiter == "\t" and _is_unquoted(text, skipped):
        rows = (line.removesuffix("\n").split("\t") for line in _below(text, skipped))
        return columns_of([cell.strip('"') for cell in next(rows)], rows, path.name)
    quoted = _quoted_rows(text, delimiter, skipped, path.name)
    return columns_of(next(quoted), quoted, path.name)


def _below(text: str, skipped: int) -> Iterator[str]:
    return islice(lines_of(text), skipped, None)


def _find_header(text: str, name: str, wanted: Collection[str]) -> tuple[str, int]:
    """The delimiter, and how many lines (a title, say) stand above the header."""
    lines = [line[:_LONGEST_HEADER] for line in islice(lines_of(text), HEADER_WITHIN)]
    delimiters = [_delimiter(line, wanted) for line in lines]
    rows = list(map(_cells, lines, delimiters))
    scores = [evidence(r, wanted) * (not is_title(r, rows[n + 1 :])) for n, r in enumerate(rows)]
    place = header_place(scores)
    if place is None:
        raise NoLanguages(name, next((cells for cells in rows if cells[1:] and cells[1]), []))
    return delimiters[place], place


def _delimiter(line: str, wanted: Collection[str]) -> str:
    """Of a header such as "en;notes, if any", either split names one language."""
    return max(_DELIMITERS, key=lambda d: (evidence(_cells(line, d), wanted), line.count(d)))


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip().strip('"') for cell in line.split(delimiter)]


def _is_unquoted(text: str, skipped: int) -> bool:
    """Whether a TSV file's quotes belong to its sentences, as `paste` and scripts write them.

    They do if each line is a whole row, and a cell opens a quote that no spreadsheet would write.
    """
    if '"' not in text or len({n.count("\t") for n in _below(text, skipped) if n.strip()}) > 1:
        return False
    cells = (c.strip() for n in _below(text, skipped) if '"' in n for c in n.split("\t"))
    return any(c.startswith('"') and not re.fullmatch(r'"(?:[^"]|"")*+"', c) for c in cells)


def _quoted_rows(text: str, delimiter: str, skipped: int, name: str) -> Iterator[list[str]]:
    """The header and the rows below it, refusing any whose cells may have shifted."""
    lines = _below(text, skipped)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    advice = f'Put a cell that holds {delimiter!r} or a quote in quotes, and double its own ("").'
    start, width = skipped + 1, 0
    try:
        for row in reader:
            width = width or len(row)
            if len(row) > width and any(cell.strip() for cell in row[width:]):
                raise CorpusError(
                    f"{name}, line {start}, has {len(row)} cells, but the header has {width}. "
                    f"{advice}"
                )
            yield row[:width]
            start = skipped + reader.line_num + 1
    except csv.Error as error:
        raise CorpusError(f"{name}, line {start}, is not valid CSV ({error}). {advice}") from error
