"""Rows as .csv, .parquet or .jsonl."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

import duckdb
import pyarrow as pa

from ..errors import GlottoscopeError
from .store import query_tables

_FORMATS = {".csv": "csv", ".parquet": "parquet", ".jsonl": "json"}


def check_destination(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any long work, a file that cannot or must not be written."""
    if path.suffix.lower() not in _FORMATS:
        raise GlottoscopeError(f"Cannot write {path}: its name must end in {', '.join(_FORMATS)}.")
    if path.is_dir():
        raise GlottoscopeError(f"Cannot write {path}: it is a folder.")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise GlottoscopeError(f"Cannot write {path}: {path.parent} is not a writable folder.")
    if path.exists() and any(path.samefile(source) for source in inputs):
        raise GlottoscopeError(f"Will not write {path}: it is the corpus.")


def write_rows(rows: pa.Table, path: Path) -> None:
    """Write `rows`, replacing any file at `path` only once the new one is whole."""
    check_destination(path)
    kind = _FORMATS[path.suffix.lower()]
    columns = ", ".join(_column(field, spreadsheet=kind == "csv") for field in rows.schema)
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
            draft = Path(scratch, "rows")
            sql = f"COPY (SELECT {columns} FROM exported) TO $path (FORMAT {kind})"
            query_tables(sql, {"path": str(draft.absolute())}, exported=rows)
            draft.replace(path)
    except (OSError, duckdb.IOException) as error:
        raise GlottoscopeError(f"Cannot write {path}: {error}") from error


def csv_bytes(rows: pa.Table) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "rows.csv")
        write_rows(rows, path)
        return path.read_bytes()


def with_signature(rows: pa.Table, signature: str) -> pa.Table:
    """`rows` with a `signature` column, which stays with them through any filter or merge."""
    indices = pa.repeat(pa.scalar(0, pa.int8()), len(rows))
    return rows.append_column("signature", pa.DictionaryArray.from_arrays(indices, [signature]))


def _column(field: pa.Field, *, spreadsheet: bool) -> str:
    name = '"' + field.name.replace('"', '""') + '"'
    if spreadsheet and pa.types.is_string(field.type):
        # A spreadsheet would run a cell that starts like a formula; an apostrophe keeps it text.
        return rf"regexp_replace({name}, '^[=+\-@\t\r]', '''\0') AS {name}"
    return name
