"""Reading a CSV file with a column per language."""

import csv
import io
import re
from collections import defaultdict
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ..errors import CorpusError
from .corpus import Corpus
from .languages import parse_language
from .text import read_text, refuse_repeats

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 20
_DOCUMENT_HEADERS = ("document", "document_id", "doc", "doc_id", "docid")
# A number, or a code such as "s12" or "doc-3".
_IDENTIFIER = re.compile(r"[^\w]*|[\d\W]+|[!-~]*\d[!-~]*")


def read_table(path: Path, encoding: str) -> Corpus:
    text = read_text(path, encoding)
    delimiter, skipped = _find_header(text, path.name)
    header, *rows = _read_rows(text, delimiter, skipped, path.name)

    columns, documents, others = {}, None, {}
    labels = defaultdict(list)
    for index, label in enumerate(cell.strip() for cell in header):
        cells = [row[index] if index < len(row) else "" for row in rows]
        tag = parse_language(label)
        if tag and _holds_sentences(label, tag, cells):
            columns[tag] = cells
            labels[tag].append(label)
        elif label.lower().replace(" ", "_") in _DOCUMENT_HEADERS:
            documents = cells
        elif tag or any(cell.strip() for cell in cells):
            others[label or f"column {index + 1}"] = cells
    refuse_repeats(labels, path.name)

    corpus = Corpus.from_columns(path.name, columns, documents, others)
    remark = f"Columns not read as languages: {', '.join(map(repr, others))}."
    return replace(corpus, remarks=(remark,) if others else (), files=(path,))


def _holds_sentences(label: str, tag: str, cells: list[str]) -> bool:
    """Many headers are also some language's code, so the cells have a say."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    if all(map(_IDENTIFIER.fullmatch, filled)):
        return False  # `id` or `no` over row numbers is not Indonesian or Norwegian
    # Nor is a three-letter word over a few recurring labels a language.
    return not (len(tag) == 3 and label.lower() == tag and len(filled) > 2 * len(set(filled)))


def _find_header(text: str, name: str) -> tuple[str, int]:
    """The delimiter, and how many lines (a title, say) stand above the header.

    The header is the first line that names two languages or, failing that, one.
    """
    lines = list(islice(io.StringIO(text), _HEADER_WITHIN))
    for needed in (2, 1):
        for number, line in enumerate(lines):
            found = {d: _languages_named(line, d) for d in _DELIMITERS}
            delimiter = max(_DELIMITERS, key=found.__getitem__)
            if found[delimiter] >= needed:
                return delimiter, number
    raise CorpusError(
        f"{name} has no header that names languages. Its first row should have one per column, "
        f"such as: en,de,ja. For a text file per language, give the folder."
    )


def _languages_named(line: str, delimiter: str) -> int:
    cells = (cell.strip().strip('"') for cell in line.split(delimiter))
    return sum(parse_language(cell) is not None for cell in cells if len(cell) < 40)


def _read_rows(text: str, delimiter: str, skipped: int, name: str) -> list[list[str]]:
    """The header and the rows below it, refusing any whose cells may have shifted."""
    lines = islice(io.StringIO(text), skipped, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    advice = f'Put a cell that holds {delimiter!r} or a quote in quotes, and double its own ("").'
    rows: list[list[str]] = []
    start = skipped + 1
    try:
        for row in reader:
            if rows and any(cell.strip() for cell in row[len(rows[0]) :]):
                raise CorpusError(
                    f"{name}, line {start}, has {len(row)} cells, but the header has "
                    f"{len(rows[0])}. {advice}"
                )
            if row not in rows[:1]:  # files joined together repeat their header
                rows.append(row)
            start = skipped + reader.line_num + 1
    except csv.Error as error:
        raise CorpusError(f"{name}, line {start}, is not valid CSV ({error}). {advice}") from error
    return rows
