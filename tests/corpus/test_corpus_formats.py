"""Every format and layout gives what a clean CSV file gives."""

import json
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from glottoscope.core import GlottoscopeError, read_corpus
from glottoscope.core.corpus import limits

from .files import folder, save

TEXTS = {
    "en": ("Yes, please; now.", "None", 'She said "no".', "Two\nlines\u2028here", "null"),
    "id": ("Ya, silakan.", "NA", '"Tidak," katanya.', None, "NaN"),
    "zh": ("是的。", "无", "她说不。", "两行", "空"),
    "zh-TW": ("是的！", "無", "她說不。", "兩行", "空白"),
}
HEADER = ["en", "Indonesian", "zh-CN", "zh-TW"]
WIDE = [HEADER, *map(list, zip(*TEXTS.values(), strict=True))]
LONG = [["id", "language", "text"]] + [
    [number, label, text]
    for label, column in zip(HEADER, TEXTS.values(), strict=True)
    for number, text in enumerate(column, 9)
    if text
]
SHEETS, RECORDS = ("csv", "tsv", "semicolons.csv", "xlsx"), ("jsonl", "parquet")


def with_column(rows, label, cell, place=0):
    return [[*r[:place], cell(n) if n else label, *r[place:]] for n, r in enumerate(rows)]


ANYWHERE = {
    "clean": lambda rows: rows,
    "padded and upper-case headers": lambda rows: [[f" {c.upper()} " for c in rows[0]], *rows[1:]],
    "notes": lambda rows: with_column(rows, "notes", lambda n: "check" if n % 2 else None, 1),
    "remarks": lambda rows: with_column(rows, "Remarks", lambda n: f"Seen by reader {n}.", 9),
    "a total column": lambda rows: with_column(rows, "Total", lambda n: n * 1.5, 9),
    "blank rows": lambda rows: [*rows[:2], [None] * len(rows[0]), *rows[2:], [None] * len(rows[0])],
}
IN_SHEETS = {
    "a title": lambda rows: [["English, with its translations"], [], *rows],
    "a title that lists them": lambda rows: [["News in English, Indonesian, Chinese"], *rows],
    "an empty first column": lambda rows: [[None, *row] for row in rows],
    "a repeated header": lambda rows: [*rows[:3], rows[0], *rows[3:]],
    "a total row": lambda rows: [*rows, [], ["Total", None, 5]],
}
CASES = [(f, v) for f in SHEETS for v in ANYWHERE | IN_SHEETS]
CASES += [(f, v) for f in RECORDS for v in ANYWHERE]


@pytest.mark.parametrize("rows", [WIDE, LONG], ids=["wide", "long"])
@pytest.mark.parametrize(("kind", "variation"), CASES)
def test_a_table_as_people_save_it(tmp_path, rows, kind, variation):
    corpus = read_corpus(save(tmp_path / f"my.{kind}", (ANYWHERE | IN_SHEETS)[variation](rows)))
    assert list(corpus.texts.items()) == list(TEXTS.items())
    assert corpus.sentences == (0, 1, 2, 3, 4)
    assert "Empty in id, and left out of its pairs: 1 of 5" in corpus.notes()[-1]
    assert not corpus.restriction


@pytest.mark.parametrize("rows", [WIDE, LONG], ids=["wide", "long"])
@pytest.mark.parametrize("kind", ["csv", "tsv", "jsonl"])
def test_marks_line_ends_and_encodings(tmp_path, rows, kind):
    path = tmp_path / f"my.{kind}"
    assert read_corpus(save(path, rows, "utf-8-sig", "\r\n")).texts == TEXTS
    for encoding in ("utf-16", "gb18030"):
        with pytest.raises(GlottoscopeError, match=r"not UTF-8 text.*--encoding"):
            read_corpus(save(path, rows, encoding))
        assert read_corpus(path, encoding=encoding).texts == TEXTS


@pytest.mark.parametrize("kind", [*SHEETS, *RECORDS])
def test_row_numbers_are_not_indonesian(tmp_path, kind):
    rows = with_column([[row[0], row[2]] for row in WIDE], "ID", lambda n: n)
    rows += [["Total", None, None]] * (kind in SHEETS)
    corpus = read_corpus(save(tmp_path / f"my.{kind}", rows))
    assert corpus.texts == {tag: TEXTS[tag] for tag in ("en", "zh")}
    with pytest.raises(GlottoscopeError, match="no language 'id'"):
        corpus.select(["en", "id"])


def test_a_title_is_told_from_a_header_that_starts_with_words(tmp_path):
    path = tmp_path / "my.csv"
    path.write_text("Corpus: en, id, it\nen,id,it\nHi,Hai,Ciao\n")
    assert read_corpus(path).texts == {"en": ("Hi",), "id": ("Hai",), "it": ("Ciao",)}
    path.write_text("Sentence number,en,id\n1,Hi,Hai\n")
    assert read_corpus(path).texts == {"en": ("Hi",), "id": ("Hai",)}


def test_the_word_total_with_a_translation_is_a_sentence(tmp_path):
    corpus = read_corpus(save(tmp_path / "my.csv", [["en", "de"], ["Total", "Gesamt"]]))
    assert corpus.texts == {"en": ("Total",), "de": ("Gesamt",)}


def test_quotes_in_a_tsv_file_that_a_script_wrote_are_text(tmp_path):
    rows = [
        ('"It began', '"Es begann'),
        ('and ended."', 'und endete."'),
        ('"Hi," I said.', "Hallo"),
    ]
    (path := tmp_path / "my.tsv").write_text(
        "".join(f"{a}\t{b}\n" for a, b in [("en", "de"), *rows])
    )
    assert list(zip(*read_corpus(path).texts.values(), strict=True)) == rows


def test_long_rows_in_any_order_keep_their_documents(tmp_path):
    rows = with_column(LONG, "document", lambda n: f"doc-{LONG[n][0] // 12}")
    corpus = read_corpus(save(tmp_path / "my.csv", [rows[0], *reversed(rows[1:])]))
    assert corpus.texts == TEXTS
    assert corpus.documents == ("doc-0",) * 3 + ("doc-1",) * 2


def test_a_long_table_has_a_note_only_of_columns_that_were_not_read(tmp_path):
    assert not read_corpus(save(tmp_path / "my.csv", LONG)).remarks
    [note] = read_corpus(save(tmp_path / "my.csv", with_column(LONG, "page", lambda n: n))).remarks
    assert note == "Columns not read as languages: 'page'."
    by_source = [["sentence", "lang", "text"], ["It rains.", "de", "Es regnet."]]
    assert read_corpus(save(tmp_path / "my.csv", by_source)).choosable == ("de", "sentence")


def test_a_long_table_may_spell_a_language_in_several_ways(tmp_path):
    rows = [[n, label, f"Line {n}"] for n, label in enumerate(["de", "DE.", "German", "ｄｅ"])]
    corpus = read_corpus(save(tmp_path / "my.csv", [["sentence", "lang", "text"], *rows]))
    assert corpus.texts == {"de": ("Line 0", "Line 1", "Line 2", "Line 3")}


@pytest.mark.parametrize("kind", ["jsonl", "json", "parquet"])
def test_the_hubs_nested_translations(tmp_path, kind):
    records = [
        {"id": str(n), "translation": dict(zip(TEXTS, row, strict=True)), "tags": ["a"]}
        for n, row in enumerate(WIDE[1:])
    ]
    path = tmp_path / f"my.{kind}"
    if kind == "parquet":
        pq.write_table(pa.Table.from_pylist(records), path)
    else:
        lines = map(json.dumps, records)
        path.write_text(json.dumps(records, indent=2) if kind == "json" else "\n".join(lines))
    assert read_corpus(path).texts == TEXTS


def test_parquet_with_delta_encoded_text(tmp_path):
    options = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
    pq.write_table(pa.table(TEXTS), tmp_path / "my.parquet", **options)
    assert read_corpus(tmp_path / "my.parquet").texts == TEXTS


def test_a_workbook_gives_its_sheet_of_sentences(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["English"])
    sheet = book.create_sheet("Data")
    for row in (["en", "de"], ["One_x000D_\ntwo", "#N/A"], [1984, "Neunzehn"]):
        sheet.append(row)
    book.save(path := tmp_path / "my.xlsx")
    corpus = read_corpus(path)
    assert corpus.texts == {"en": ("One\ntwo", "1984"), "de": (None, "Neunzehn")}
    assert "The sheet 'Data' was read, and not 'Sheet'." in corpus.notes()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("my.csv", "language,text\nen,Hi\nde,Hallo\n", "needs the columns id, language and text"),
        (
            "my.csv",
            "id,lang,text\n1,en,Hi\n1,EN,Bye\n",
            "two different texts in EN with the id '1'",
        ),
        ("my.csv", "id,lang,text\n1,en,Hi\n,de,Hallo\n", "'Hallo' has no id"),
        ("my.csv", "id,language\n1,en\n1,de\n", "needs the columns id, language and text"),
        ("my.csv", "1,en,Hi\n1,de,Hallo\n2,en,Bye\n", "no header"),
        ("my.jsonl", '{"en": "Hi"}\n{"en": "Cut', "line 2, is not valid JSON"),
        ("my.jsonl", '{"en": "Hi"}\n"Hi"', "line 2, is not an object"),
        ("my.jsonl", '{"en": "\\ud83d"}', "line 1, has half of a Unicode character"),
        ("my.jsonl", "", "no sentences"),
        ("my.xlsx", "en,de\n", r"not an \.xlsx workbook"),
        ("my.xls", "", r"Save it as \.xlsx"),
        ("my.csv.gz", "", "Unpack it"),
        ("my.parquet", "en,de\n", "not a Parquet file"),
    ],
)
def test_a_file_that_cannot_be_read_is_explained(tmp_path, name, content, cause):
    with pytest.raises(GlottoscopeError, match=cause):
        read_corpus(folder(tmp_path, {name: content}) / name)


@pytest.mark.parametrize("rows", [WIDE, LONG], ids=["wide", "long"])
@pytest.mark.parametrize("kind", ["csv", "xlsx", *RECORDS])
@pytest.mark.parametrize(("limit", "enough"), [("MAX_SENTENCES", 5), ("MAX_CELLS", 57)])
def test_a_table_beyond_a_limit_is_refused(tmp_path, monkeypatch, rows, kind, limit, enough):
    path = save(tmp_path / f"my.{kind}", rows)
    monkeypatch.setattr(limits, limit, enough)
    assert read_corpus(path).texts == TEXTS
    monkeypatch.setattr(limits, limit, 4)
    with pytest.raises(GlottoscopeError, match="over the limit of 4 "):
        read_corpus(path)


def test_too_many_bytes_or_lines_are_refused(tmp_path):
    lines = folder(tmp_path / "lines", {"en.txt": "a\n" * (limits.MAX_SENTENCES + 1)})
    with pytest.raises(GlottoscopeError, match="limit of 1,000,000 sentences"):
        read_corpus(lines)
    with (lines / "en.txt").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)  # a hole, which takes no room
    for source in (lines, lines / "en.txt"):
        with pytest.raises(GlottoscopeError, match="holds 501 MB, and the limit is 500 MB"):
            read_corpus(source)


def test_a_small_file_that_unpacks_to_a_huge_one_is_refused(tmp_path, monkeypatch):
    rows = pa.repeat(pa.scalar(0, pa.int32()), 100_000)
    column = pa.DictionaryArray.from_arrays(rows, ["word " * 200_000])
    for schema in (True, False):
        pq.write_table(pa.table({"en": column}), tmp_path / "my.parquet", store_schema=schema)
        with pytest.raises(GlottoscopeError, match="unpacks to 100,000 MB"):
            read_corpus(tmp_path / "my.parquet")

    monkeypatch.setattr(limits, "MAX_BYTES", 1_000_000)
    with zipfile.ZipFile(save(tmp_path / "my.xlsx", WIDE), "a", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/worksheets/sheet2.xml", " " * 2_500_000)
    with pytest.raises(GlottoscopeError, match="unpacks to 3 MB"):
        read_corpus(tmp_path / "my.xlsx")
    with pytest.raises(GlottoscopeError, match=r"unpacks to (at least )?2 MB"):
        read_corpus(save(tmp_path / "my.xlsx", [["en"], *[["word " * 6000]] * 50]))
