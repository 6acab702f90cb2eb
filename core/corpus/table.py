"""Reading a corpus from one file."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from ..errors import CorpusError
from .catalogues import FLORES_TERMS
from .corpus import Corpus
from .covost import covost_languages, read_covost
from .delimited import delimited_columns
from .headers import find
from .layouts import table_corpus
from .limits import check_files
from .records import JSON_LINES, PARQUET, record_columns
from .workbook import workbook_columns

WORKBOOKS = (".xlsx", ".xlsm")
_SAVE_AS = {".xls": "Save it as .xlsx or .csv", ".ods": "Save it as .xlsx or .csv"}
_SAVE_AS |= dict.fromkeys([".zip", ".gz", ".tgz", ".bz2", ".xz"], "Unpack it")


def read_table(path: Path, encoding: str, wanted: Collection[str] = ()) -> Corpus:
    """`wanted` are the names that the user chose, which tell a header that names no language."""
    suffix, remarks = path.suffix.lower(), list[str]()
    if advice := _SAVE_AS.get(suffix):
        raise CorpusError(f"{path.name} is in a format that cannot be read. {advice} first.")
    check_files([path], path.name)
    if covost_languages(path):
        return read_covost([path], encoding)
    if suffix in WORKBOOKS:
        columns, remarks = workbook_columns(path, wanted)
    elif suffix in (*JSON_LINES, PARQUET):
        columns = record_columns(path, encoding)
    else:
        columns = delimited_columns(path, encoding, wanted)
    corpus = table_corpus(path.name, columns, wanted)
    is_flores = find((column.label for column in columns), ["iso_639_3"]) is not None
    return replace(
        corpus,
        remarks=(*corpus.remarks, *remarks),
        files=(path,),
        restriction=FLORES_TERMS if is_flores else "",
    )
