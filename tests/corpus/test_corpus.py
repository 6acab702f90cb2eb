import pytest

from glottoscope.core import GlottoscopeError, read_corpus
from glottoscope.core.corpus.languages import match_language, parse_language, shortest_tags

from .files import folder, table

CLEAN = 'en,de\n"Yes, please.","Ja, bitte."\nNone,NA\n"She said ""no"".",Größe zählt.\n'
TEXTS = {
    "en": ("Yes, please.", "None", 'She said "no".'),
    "de": ("Ja, bitte.", "NA", "Größe zählt."),
}


@pytest.mark.parametrize(
    ("names", "tag"),
    [
        (["de", "DE", "deu", "ger", "deu_Latn", "German", " german ", "German (de)"], "de"),
        (["zh", "zho-CN", "zh_CN", "cmn_Hans", "zho_Hans", "Mandarin", "Chinese"], "zh"),
        (["cmn_Hant", "Chinese (Traditional)"], "zh-Hant"),
        (["gug_Latn", "grn_Latn", "Guarani"], "gn"),
        (["oci_Latn", "Occitan"], "oc"),
        (["oci_Latn_aran1260", "Aranese"], "oc-aranes"),
        (["kac_Latn", "Jinghpaw"], "kac"),
        (["kor_Hang", "kor"], "ko"),
    ],
)
def test_a_language_has_one_shortest_tag(names, tag):
    assert {shortest_tags([parse_language(name)])[0] for name in names} == {tag}
    assert {match_language(name, ["en", tag]) for name in names} == {tag}


@pytest.mark.parametrize("name", ["notes", "src", "url", "German notes", "de_text", "und", ""])
def test_other_headers_are_not_languages(name):
    assert parse_language(name) is None


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.rstrip(),
        CLEAN.replace("en,de", " EN , German "),
        CLEAN.replace("\nNone", "\n\n,\nNone") + "\n\n",
        "My corpus, second draft\n\n" + CLEAN,
        "English\n" + CLEAN,
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace("None,NA", " None , NA ,,"),
        'en;de\nYes, please.;Ja, bitte.\nNone;NA\n"She said ""no"".";Größe zählt.\n',
        'id,en,notes,de\n1,"Yes, please.",ok,"Ja, bitte."\n2,None,,NA\n'
        '3,"She said ""no"".",,Größe zählt.\n',
    ],
)
def test_a_table_as_people_save_it_equals_the_clean_one(tmp_path, content):
    corpus = table(tmp_path, content)
    assert corpus.texts == TEXTS
    assert corpus.sentences == (0, 1, 2)


def test_id_is_indonesian_only_when_it_holds_text(tmp_path):
    corpus = table(tmp_path, "id,en,id,no\ns-1,It rains.,Hujan turun.,1\n")
    assert corpus.texts == {"en": ("It rains.",), "id": ("Hujan turun.",)}
    assert "'id', 'no'" in corpus.notes()[0]


def test_a_rare_code_is_a_language_only_over_sentences(tmp_path):
    rows = "".join(f"Text {word}.,Other {word}.,done\n" for word in ("a", "b", "c"))
    assert table(tmp_path, "en,bzd,bow\n" + rows).languages == ("en", "bzd")


def test_another_encoding_must_be_named(tmp_path):
    with pytest.raises(GlottoscopeError, match="not UTF-8"):
        table(tmp_path, CLEAN.encode("cp1252"))
    assert table(tmp_path, CLEAN.encode("cp1252"), encoding="cp1252").texts == TEXTS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header"),
        ("source,target\nYes.,Ja.\n", "no header"),
        ("en,de\n", "no sentences"),
        ("en,de\nOne.,Eins.\nYes, please.,Ja.\n", "line 3, has 3 cells"),
        ('en,de\n"Open,Offen\nMore.,Mehr.\n', "line 2, is not valid CSV"),
        ("de,German\nJa.,Nein.\n", "'de' and 'German' name the same language"),
    ],
)
def test_an_unusable_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(GlottoscopeError, match=cause):
        table(tmp_path, content)


def test_an_empty_translation_is_kept_in_place_and_reported(tmp_path):
    files = {"en.txt": "One.\nTwo.\nThree.\n", "de.txt": "Eins.\n \nDrei.\n"}
    from_table = table(tmp_path, "en,de\nOne.,Eins.\nTwo.,\nThree.,Drei.\n")
    for corpus in (from_table, read_corpus(folder(tmp_path / "texts", files))):
        assert corpus.texts["de"] == ("Eins.", None, "Drei.")
        assert "Empty in de" in corpus.notes()[0]
        assert "1 of 3 sentences (number 1," in corpus.notes()[0]


def test_reads_the_layout_of_ntrex(tmp_path):
    names = ["src.eng", "ref.eng-US", "ref.zho-CN", "ref.zho-TW", "ref.spa", "ref-2.spa"]
    files = {f"newstest2019-{name}.txt": f"{name}\u00a0a\u2028b\x85c\r\n,\r\n" for name in names}
    root = folder(tmp_path / "NTREX", {"DOCUMENT_IDS.tsv": "a.1\r\nb.2\r\n", "README.md": ""})
    for source in (folder(root / "NTREX-128", files), root):
        corpus = read_corpus(source)
        assert set(corpus.languages) == {"en", "en-US", "zh", "zh-TW", "es", "es-x-ref2"}
        assert corpus.texts["en"] == ("src.eng\u00a0a\u2028b\x85c", ",")
        assert corpus.texts["es"][0].startswith("ref.spa")
        assert corpus.documents == ("a.1", "b.2")
        assert corpus.select(["English", "zh-Hant", "en-US"]).languages == ("en", "zh-TW", "en-US")


def test_reads_files_whose_extension_is_the_language(tmp_path):
    files = {"news.en": "One.\nTwo.", "news.de": "\ufeffEins.\nZwei.\n\n\n", "README.txt": "Hi"}
    corpus = read_corpus(folder(tmp_path / "texts", files))
    assert corpus.texts == {"de": ("Eins.", "Zwei."), "en": ("One.", "Two.")}


def test_files_of_unequal_length_are_refused(tmp_path):
    texts = folder(tmp_path / "texts", {"en.txt": "a\nb\nc\n", "de.txt": "a\nb\n"})
    with pytest.raises(GlottoscopeError, match=r"en\.txt has 3 lines, but de\.txt has 2"):
        read_corpus(texts)


def test_a_missing_or_empty_source_is_refused(tmp_path):
    with pytest.raises(GlottoscopeError, match="no corpus at"):
        read_corpus(tmp_path / "nothing")
    with pytest.raises(GlottoscopeError, match="no text files named by language"):
        read_corpus(tmp_path)


def test_an_unknown_language_lists_those_present(tmp_path):
    with pytest.raises(GlottoscopeError, match=r"no language 'fr'.*en \(English\), de \(German\)"):
        table(tmp_path, CLEAN).select(["en", "fr"])


def test_samples_are_seeded_and_nested():
    corpus = read_corpus()
    small, large = corpus.select(sample=10), corpus.select(sample=30)
    assert small == corpus.select(sample=10) != corpus.select(sample=10, seed=1)
    assert set(small.sentences) < set(large.sentences)
    assert small.texts["de"] == tuple(corpus.texts["de"][n] for n in small.sentences)
    assert corpus.select(limit=3).sentences == (0, 1, 2)
    with pytest.raises(GlottoscopeError, match="not both"):
        corpus.select(limit=3, sample=3)


def test_the_starter_corpus_is_whole_and_labelled():
    sentences, axes = read_corpus("starter"), read_corpus("starter-axes")
    assert (len(sentences), len(axes)) == (120, 50)
    for corpus in (sentences, axes):
        assert ",".join(corpus.languages) == "en,de,ja,zh,id,es,ca,gl,nl,af"
        assert "model-written" in corpus.name
        assert "not for publishing" in corpus.notes()[0]
    for tag in sentences.languages:
        assert len({*sentences.texts[tag], *axes.texts[tag]} - {None}) == 170
    words = [len(text.split()) for text in sentences.texts["en"]]
    assert min(words) <= 4 and max(words) >= 35
