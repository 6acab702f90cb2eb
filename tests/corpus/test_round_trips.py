"""A table written in any supported form reads back equal."""

import csv
import io

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glottoscope.core import read_corpus
from glottoscope.core.store.export import write_rows

from .files import save

seeded = settings(max_examples=40, derandomize=True, deadline=None)
WORDS = ["No", "Non", "So", "id", "fr", "Welsh", "None", "NA", "text", "language", "中", "é"]
MARKS = [*" ,;|\"'\u2028\x85\\-+@#", '""', ", "]


def tables(marks):
    around = st.lists(st.sampled_from(marks + WORDS[:2]), max_size=3).map("".join)
    cell = st.tuples(around, st.sampled_from(WORDS), around).map(lambda c: "".join(c).strip())
    return st.lists(st.tuples(cell, cell), min_size=1, max_size=5)


headers = st.sampled_from([("en", "de"), ("English", "Français"), ("Source", "Target")])
titles = st.sampled_from([[], [["Draft two"]], [["Draft, the second"], []]])


def read_back(path, header):
    corpus = read_corpus(path, languages=header)
    return list(zip(*corpus.texts.values(), strict=True)), " ".join(corpus.notes())


@pytest.mark.parametrize("delimiter", ",;\t|")
@seeded
@given(
    tables([*MARKS, "\t", "\n"]),
    headers,
    titles,
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_csv_writer_wrote(tmp_path_factory, delimiter, rows, header, title, end, quoting):
    # Between commas, an apostrophe before a sign is our own guard.
    rows = [
        tuple(cell.lstrip("'").strip() if delimiter == "," else cell for cell in r) for r in rows
    ]
    writer = csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting)
    writer.writerows([*title, header, *rows])
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(text.getvalue().replace("\r\n", end).encode())
    found, notes = read_back(path, header)
    # Between tabs, a cell whose lines look like whole rows is ambiguous, and a note says so.
    assert found == rows or (delimiter == "\t" and "open in one cell and close in another" in notes)


@seeded
@given(tables(MARKS), headers)
def test_what_a_script_joined_with_tabs(tmp_path_factory, rows, header):
    rows = [tuple(cell.replace('""', '" "') for cell in row) for row in rows]
    path = tmp_path_factory.getbasetemp() / "any.tsv"
    path.write_text("".join("\t".join(row) + "\n" for row in [header, *rows]), encoding="utf-8")
    assert read_back(path, header)[0] == rows


@pytest.mark.parametrize("kind", ["xlsx", "jsonl", "parquet", "tmx"])
@settings(seeded, max_examples=15)
@given(tables([*MARKS, "\t", "\n", "<", "&"]), headers)
def test_what_a_typed_format_holds(tmp_path_factory, kind, rows, header):
    path = save(tmp_path_factory.getbasetemp() / f"any.{kind}", [header, *rows])
    assert read_back(path, header)[0] == rows


@settings(seeded, max_examples=25)
@given(tables([*MARKS, "\t", "\n", "=", "'=", "'-"]))
def test_what_we_exported(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "ours.csv"
    write_rows(pa.table(list(zip(*rows, strict=True)), names=["en", "de"]), path)
    assert read_back(path, ["en", "de"])[0] == rows
