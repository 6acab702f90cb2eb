"""A file is read as its owner meant it, or refused with the cause."""

import csv
import datetime
import resource
import signal
import unicodedata

import openpyxl
import pyarrow as pa
import pytest

from glottoscope.core import Corpus, GlottoscopeError, read_corpus
from glottoscope.core.corpus import language_name
from glottoscope.core.corpus.languages import labelled_language, parse_language
from glottoscope.core.corpus.uploads import pasted, preview_upload
from glottoscope.core.store.export import write_rows

from .files import folder, save, table

COMPOSED = "Chuyến tàu đến trễ."
DECOMPOSED = unicodedata.normalize("NFD", COMPOSED)


def rows_of(corpus):
    return list(zip(*corpus.texts.values(), strict=True))


@pytest.mark.parametrize("kind", ["csv", "tsv", "xlsx"])
@pytest.mark.parametrize("title", [[], [["Draft two"], []], [["Exported:", "May"]]])
def test_a_data_row_never_becomes_the_header(tmp_path, kind, title):
    rows = [("No", "Non"), ("The train is late.", "Le train est en retard."), ("en", "de")]
    path = save(tmp_path / f"my.{kind}", [*title, ["Source", "Target"], *rows])
    with pytest.raises(GlottoscopeError, match="--languages source,target"):
        read_corpus(path)
    corpus = read_corpus(path, languages=["Source", "Target"])
    assert rows_of(corpus) == rows
    assert any("title" in note for note in corpus.notes()) == bool(title)


def test_nor_does_it_in_one_column_or_under_a_spaced_header(tmp_path):
    with pytest.raises(GlottoscopeError, match="Its columns are source"):
        table(tmp_path, "Source\nHello\nNo\nBye\n")
    assert table(tmp_path, "Draft\n\nen\nHello\nNo\n").texts == {"en": ("Hello", "No")}
    corpus = table(tmp_path, "Sentence number, English, French\n1,No,Non\n")
    assert corpus.texts == {"en": ("No",), "fr": ("Non",)}


@pytest.mark.parametrize(
    ("names", "tag"),
    [
        (["Français", "francais", "Franc\u0327ais", "Französisch", "francés"], "fr"),
        (["日本語", "Japanisch", "日语"], "ja"),
        (["Englisch", "anglais", "Inglés", "английский", "英語"], "en"),
        (["Portuguese (Brazil)", "Português (Brasil)", "pt-br", "PT-BR", "pt_br"], "pt-BR"),
        (["English (US)", "English (United States)", "English (USA)", "en-us"], "en-US"),
        (["English (UK)", "English (United Kingdom)"], "en-GB"),
        (["Spanish (Latin America)"], "es-419"),
        (["Serbian (Latin)"], "sr-Latn"),
        (["繁體中文", "Chinese (Traditional)"], "zh-Hant"),
        (["Deutsch (Schweiz)", "de-ch"], "de-CH"),
        (["en-DE", "en_de"], "en-DE"),
        (["en-de", "EN-DE", "en-is", "de-fr", "German (MT)", "German (Brazil notes)"], None),
        (["Quelle", "Ziel", "Notizen", "Texte", "Thema", "備考", "Nota", "Original"], None),
    ],
)
def test_ordinary_names_are_known(names, tag):
    assert {name: labelled_language(name) for name in names} == dict.fromkeys(names, tag)


def test_a_stored_column_keeps_its_name_though_that_is_now_a_language():
    texts = {"français": ("Oui",), "ids": ("s1",), "en-DE": ("Yes",)}
    stored = Corpus("old", texts, (0,), (None,))
    assert stored.select(["Français", "ids", "en-DE"]).texts == texts
    assert list(map(language_name, texts)) == ["français", "Idesa", "English (Germany)"]
    assert parse_language("ids_Latn") == "ids"


SENTENCES = {
    "en": ["The train is late again.", "We can walk home."],
    "de": ["Der Zug hat wieder Verspätung.", "Wir können nach Hause laufen."],
}


@pytest.mark.parametrize("kind", ["csv", "xlsx", "jsonl"])
@pytest.mark.parametrize(
    ("label", "tag", "metadata", "language"),
    [
        ("id", "id", ["late-train", "walk"], ["Kereta terlambat lagi.", "Kita bisa jalan."]),
        ("no", "no", ["first", "second"], ["Toget er forsinket igjen.", "Vi kan gå hjem."]),
        ("cat", "ca", ["travel", "travel"], ["El tren torna a fer tard.", "Podem anar a peu."]),
        ("cat", "ca", ["public transport", "daily life"], ["Fa tard.", "Podem caminar."]),
        ("mt", "mt", SENTENCES["de"], ["Il-ferrovija waslet tard.", "Nistgħu nimxu d-dar."]),
    ],
)
def test_a_code_over_metadata_is_no_language(tmp_path, kind, label, tag, metadata, language):
    def read(cells, **options):
        rows = [[label, *SENTENCES], *zip(cells, *SENTENCES.values(), strict=True)]
        return read_corpus(save(tmp_path / f"my.{kind}", rows), **options)

    assert read(language).texts[tag] == tuple(language)
    assert read(metadata).languages == ("en", "de")
    assert f"not read as languages: '{label}'" in read(metadata).notes()[0]
    assert read(metadata, languages=[f"x-{label}"]).texts[f"x-{label}"] == tuple(metadata)


def test_a_word_list_keeps_its_indonesian_and_catalan(tmp_path):
    corpus = table(tmp_path, "en,id,cat\nchildren,anak-anak,nens\ndog,anjing,gos\n")
    assert corpus.languages == ("en", "id", "ca")


def test_a_file_of_ids_or_of_a_pair_is_no_language(tmp_path):
    files = {"Books.de-en.de": "Ja.\n", "Books.de-en.en": "Yes.\n", "Books.de-en.ids": "a\tb\n"}
    corpus = read_corpus(folder(tmp_path / "opus", files))
    assert corpus.languages == ("de", "en") and "Books.de-en.ids" in corpus.notes()[0]
    pairs = folder(tmp_path / "wmt", {"en-de.txt": "Yes.\n", "en-is.txt": "Yes.\n"})
    with pytest.raises(GlottoscopeError, match=r"no single language: en-de\.txt, en-is\.txt"):
        read_corpus(pairs)


def test_a_stray_carriage_return_shifts_no_row(tmp_path):
    files = {"en.txt": "Late.\rAgain.\nNear.\n", "de.txt": "Spät.\r\nNicht\rweit.\r\n"}
    corpus = read_corpus(folder(tmp_path / "stray", files))
    assert rows_of(corpus) == [("Spät.", "Late.\rAgain."), ("Nicht\rweit.", "Near.")]
    assert "de.txt, line 2" in corpus.notes()[0]
    with pytest.raises(GlottoscopeError, match=r"line 3.*carriage return"):
        table(tmp_path, "en,de\nYes.,Ja.\nLate.\rAgain.,Spät.\n")
    for end in ("\r", "\r\r\n"):
        assert rows_of(table(tmp_path, f"en,de{end}a,b{end}c,d{end}")) == [("a", "b"), ("c", "d")]


@pytest.mark.parametrize("ragged", ["", "Ok\tGut\t\n", "Ok\n"])
@pytest.mark.parametrize(
    ("lines", "rows"),
    [
        (['"Stop."\t"Halt."\n'], [('"Stop."', '"Halt."')]),
        (['"Go.\tGeh.\n', 'Now."\tJetzt.\n'], [('"Go.', "Geh."), ('Now."', "Jetzt.")]),
        (['Go.\t"Geh.\n', 'Now."\tJetzt.\n'], [("Go.", '"Geh.'), ('Now."', "Jetzt.")]),
        (['"No, stop."\tNein, halt.\n'], [('"No, stop."', "Nein, halt.")]),
        (['"Two\nlines"\tSag "ja".\n'], [("Two\nlines", 'Sag "ja".')]),
        (['"""Stop."""\tHalt.\n'], [('"Stop."', "Halt.")]),
        (['"No, stop."\tHalt.\n'], [("No, stop.", "Halt.")]),  # as Excel saves it
    ],
)
def test_quotes_between_tabs_are_text_unless_the_cell_needed_them(tmp_path, lines, rows, ragged):
    content = "".join(["en\tde\n", lines[0], ragged, *lines[1:]])
    saved = read_corpus(folder(tmp_path, {"my.tsv": content}) / "my.tsv")
    for corpus in (saved, preview_upload(pasted(content), "utf-8")):
        assert [row for row in rows_of(corpus) if row[0] != "Ok"] == rows


def test_a_tsv_file_of_one_column_is_not_cut_at_commas(tmp_path):
    path = save(tmp_path / "my.tsv", [["en"], ["Yes, please."]])
    assert read_corpus(path).texts == {"en": ("Yes, please.",)}


def test_a_refusal_counts_the_lines_inside_cells(tmp_path):
    with pytest.raises(GlottoscopeError, match="line 5, has 3 cells"):
        table(tmp_path, 'Title\nen\tde\n"a\nb"\tc\nd\te\tf\n')
    with pytest.raises(GlottoscopeError, match="line 2, opens a quote"):
        table(tmp_path, 'en\tde\n"Go.\tGeh.\nNow."\n')


def test_a_workbooks_cells_are_as_shown_or_named_in_a_note(tmp_path):
    day = datetime.datetime(2024, 5, 1)
    cells = [(0.5, "0%"), (0.125, "0.0%"), (2, "0.00"), (True, "General"), (day, "yyyy-mm-dd")]
    cells += [(day, "d mmmm"), (1200, "#,##0"), ("=A2", "General"), ("Last.", "General")]
    book = openpyxl.Workbook()
    book.active.append(["en", "de", "checked"])
    for number, (value, style) in enumerate(cells, 2):
        book.active.append([value, value, day])
        for cell in book.active[number][:2]:
            cell.number_format = style
    book.save(tmp_path / "my.xlsx")
    corpus = read_corpus(tmp_path / "my.xlsx")
    shown = ("50%", "12.5%", "2.00", "TRUE", "2024-05-01", "2024-05-01", "1200", None, "Last.")
    assert corpus.texts == {"en": shown, "de": shown}
    assert corpus.notes()[1].endswith("format: A7, B7, A8, B8.")
    assert corpus.notes()[2].endswith("missing translations: A9, B9.")


@pytest.mark.parametrize("kind", ["csv", "tsv", "xlsx", "jsonl", "parquet", "tmx"])
def test_placeholders_are_missing_and_text_is_composed(tmp_path, kind):
    marks = ["#N/A", "#VALUE!", "#WERT!", "#DIV/0!", "__NULL__", ",", "<range>", "—"]
    texts = ["None", "NA", "null", "#MONDAY!", "<s>", "42", "👍"]
    rows = [["en", "vi"], *(["Text.", cell] for cell in [*marks, *texts, DECOMPOSED])]
    corpus = read_corpus(save(tmp_path / f"my.{kind}", rows))
    assert corpus.texts["vi"] == (*[None] * 8, *texts, COMPOSED)
    assert "Empty in vi, and left out of its pairs: 8 of 16" in corpus.notes()[0]


def test_only_published_text_stays_decomposed(tmp_path):
    own = folder(tmp_path / "own", {"vi.txt": DECOMPOSED, "other.txt": DECOMPOSED})
    assert rows_of(read_corpus(own, languages=["other"])) == [(COMPOSED, COMPOSED)]
    assert rows_of(Corpus.typed(DECOMPOSED)) == [(COMPOSED,)]
    assert rows_of(Corpus.from_columns("mine", {"vi": [DECOMPOSED]})) == [(COMPOSED,)]
    for number, name in enumerate(["newstest2019-ref.vie.txt", "vie_Latn.dev"]):
        copy = folder(tmp_path / str(number), {name: DECOMPOSED})
        assert rows_of(read_corpus(copy)) == [(DECOMPOSED,)]


def test_only_what_a_spreadsheet_could_run_is_guarded(tmp_path):
    harmless, runnable = ["-", "+", "=", "@", "--", "\t", "'a"], ["-a", "=1", "\t+1", "'=1", "=-1"]
    write_rows(pa.table({"text": harmless + runnable}), path := tmp_path / "rows.csv")
    with path.open(newline="") as file:
        assert [cell for [cell] in csv.reader(file)][1:] == harmless + [f"'{c}" for c in runnable]


def test_our_own_csv_reads_back_equal(tmp_path, glottoscope):
    corpus = table(tmp_path, "en,de\n- Where are you?,- Wo bist du?\n=,+1\n")
    assert glottoscope("corpus", corpus.source, "--out", tmp_path / "b.csv").exit_code == 0
    assert read_corpus(tmp_path / "b.csv").texts == corpus.texts


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_a_file_that_finds_no_room_is_explained_plainly(tmp_path, kind):
    rows, limit = pa.table({"en": list(map(str, range(9999)))}), resource.RLIMIT_FSIZE
    before, handler = resource.getrlimit(limit), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(limit, (1000, before[1]))
    try:
        with pytest.raises(GlottoscopeError) as caught:
            write_rows(rows, path := tmp_path / f"out.{kind}")
    finally:
        resource.setrlimit(limit, before)
        signal.signal(signal.SIGXFSZ, handler)
    assert str(caught.value) == f"Cannot write {path}: File too large."
    assert not list(tmp_path.glob("*out*"))


TMX = '{}<tmx><body><tu>\n<tuv xml:lang="EN-GB"><seg>{}</seg></tuv></tu></body></tmx>'


def test_tmx_gives_its_text_without_formatting_codes():
    segment = 'A <bpt i="1">&lt;b></bpt>big<ept i="1">&lt;/b></ept> <hi>R&amp;D</hi> plan.'
    content = TMX.format('<!DOCTYPE tmx SYSTEM "tmx14.dtd">', segment)
    for files in (pasted(content), [("my.tmx", content.encode("utf-16"))]):
        assert preview_upload(files, "utf-8").texts == {"en-GB": ("A big R&D plan.",)}


def test_tmx_entities_are_never_expanded(tmp_path):
    (private := tmp_path / "private").write_text("Not for the corpus.")
    for entity in ('"text"', f'SYSTEM "{private.as_uri()}"'):
        content = TMX.format(f"<!DOCTYPE tmx [<!ENTITY e {entity}>]>", "A &e;")
        with pytest.raises(GlottoscopeError, match="line 2, has the entity &e;"):
            preview_upload(pasted(content), "utf-8")


@pytest.mark.parametrize(
    "ending", ["xliff", "xlf", "po", "xml", "docx", "pdf", "srt", "odt", "ods"]
)
def test_another_format_is_refused_by_name(ending):
    with pytest.raises(GlottoscopeError, match=rf"is a \.{ending} file, which cannot be read"):
        preview_upload([(f"my.{ending}", b"en,de\nYes,Ja\n")], "utf-8")


def test_a_byte_order_mark_contradicts_another_encoding(tmp_path):
    with pytest.raises(GlottoscopeError, match="byte-order mark of UTF-8"):
        table(tmp_path, "\ufeffen,de\nYes,Ja\n", encoding="cp1252")
    assert len(table(tmp_path, "\ufeffen,de\nYes,Ja\n", encoding="UTF8").languages) == 2


@pytest.mark.parametrize(
    ("files", "encoding"),
    [
        ({"my.csv": "en\nGröße".encode("cp1252")}, "utf-8"),
        ({"my.csv": "en\nSize".encode("utf-8-sig")}, "cp1252"),
        ({"my.csv": b"Source,Target\na,b"}, "utf-8"),
        ({"first.txt": b"a", "other.txt": b"b"}, "utf-8"),
        ({"my.tmx": b"<tmx><body>"}, "utf-8"),
    ],
)
def test_on_a_page_advice_names_no_flag_and_no_temporary_path(files, encoding):
    with pytest.raises(GlottoscopeError) as caught:
        preview_upload([*files.items()], encoding)
    assert "--" not in caught.value.on_page and "/" not in caught.value.on_page
