"""The columns of an Excel workbook."""

import warnings
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ..errors import CorpusError
from .headers import HEADER_WITHIN, Column, NoLanguages, columns_of, evidence, header_place
from .limits import check_bytes
from .text import cell_text

# openpyxl passes on whatever its parsers raise.
_DAMAGE = (zipfile.BadZipFile, zlib.error, OSError, LookupError, SyntaxError, TypeError, ValueError)


def workbook_columns(path: Path, wanted: Collection[str]) -> tuple[list[Column], list[str]]:
    """Those of the first visible sheet with a header, and a remark if there are other sheets."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:  # it never unpacks more than a member's stated size
            check_bytes(sum(m.file_size for m in archive.infolist()), path.name, "unpacks to")
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it drops
            book = openpyxl.load_workbook(path, read_only=True, data_only=True, keep_links=False)
            with closing(book):
                return _first_table(book, path.name, wanted)
    except PermissionError as error:
        raise CorpusError(f"Cannot read {path}: {error.strerror}.") from error
    except _DAMAGE as error:
        raise CorpusError(
            f"{path.name} is not an .xlsx workbook, or is damaged or locked with a password."
        ) from error


def _first_table(book: Any, name: str, wanted: Collection[str]) -> tuple[list[Column], list[str]]:
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    readers = [_rows(sheet, name) for sheet in sheets]
    tops = [list(islice(rows, HEADER_WITHIN)) for rows in readers]
    starts = [(sheet, row) for sheet, top in enumerate(tops) for row in range(len(top))]
    place = header_place([evidence(tops[sheet][row], wanted) for sheet, row in starts])
    if place is None:
        raise NoLanguages(name, next((r for r in chain(*tops) if sum(map(bool, r)) > 1), []))
    chosen, row = starts[place]
    columns = columns_of(tops[chosen][row], chain(tops[chosen][row + 1 :], readers[chosen]), name)
    others = [repr(s.title) for n, s in enumerate(sheets) if n != chosen and any(chain(*tops[n]))]
    remark = f"The sheet {sheets[chosen].title!r} was read, and not {', '.join(others)}."
    return columns, [remark] if others else []


def _rows(sheet: Any, name: str) -> Iterator[list[str]]:
    from openpyxl.cell.cell import ERROR_CODES
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some writers state a wrong size, which would cut the sheet short
    size = 0
    for row in sheet.iter_rows(values_only=True):
        texts = ["" if value is None else str(value) for value in row]
        size += sum(map(len, texts))  # a text is stored once, in however many cells it stands
        check_bytes(size, name, "unpacks to at least")
        # A failed formula, such as #N/A, is no translation. Excel writes a CR as _x000D_.
        yield [text and cell_text("" if text in ERROR_CODES else unescape(text)) for text in texts]
