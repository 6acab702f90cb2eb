"""The language of an output, and its flags."""

import pytest
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from glottoscope.core.corpus.languages import parse_language
from glottoscope.core.scoring import (
    COMMON_LANGUAGES,
    can_detect,
    detect_languages,
    is_copy,
    is_empty,
    is_repetitive,
    output_languages,
    outputs,
)

from .conftest import ROWS

TEXTS = [text for row in ROWS for text in row.values()]
GUARANI = "Che ahayhu ne ñe'ẽ ha aikuaase mba'éichapa reiko ko'ág̃a ne rógape."
OCCITAN = "Totas las personas naisson liuras e egalas en dignitat e en drech."


def test_an_output_can_be_in_any_language_that_the_detector_knows():
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    assert set(outputs._KNOWN.split()) == set(identifier.labels) - {"zxx"}
    texts = {
        "ru": "Дети играли в парке до вечера.",
        "uk": "Діти гралися в парку до вечора.",
        "pl": "Dzieci bawiły się w parku aż do wieczora.",
        "ko": "아이들은 저녁까지 공원에서 놀았다.",
        "fil": "Naglaro ang mga bata sa parke hanggang gabi.",
    }
    for target in ("uk", "es"):
        assert detect_languages([*texts.values()], [target, *COMMON_LANGUAGES]) == [*texts]


@pytest.mark.parametrize("language", ["es", "gl", "id", "zh"])
def test_a_few_words_do_not_pass_for_a_rare_neighbour(language):
    """The oracle is py3langid limited to the expected languages."""
    starts = [
        " ".join(row[language].split()[:5])[: 14 if language == "zh" else None] for row in ROWS
    ]
    limited = LanguageIdentifier.from_model_file(MODEL_FILE)
    limited.set_languages([{"gn": "gug"}.get(tag, tag) for tag in COMMON_LANGUAGES])
    right = [limited.classify(text)[0] for text in starts].count(language)
    assert detect_languages(starts, COMMON_LANGUAGES).count(language) >= right - 1


def test_a_loop_is_in_no_language_unless_its_source_repeats_itself():
    loop = "que no, que no, que no, que no"
    sources = ["It rains.", "It rains.", "I said no, I said no, I said no"]
    found = output_languages(["sas sas sas", loop, loop], sources, ["es"])
    assert found == [None, None, "es"]


def test_answers_are_the_expected_languages_own_tags():
    texts = [GUARANI, OCCITAN, ROWS[0]["zh"], ROWS[0]["ja"], ROWS[0]["en"]]
    candidates = ["kac", "oc-aranes", "zh-TW", *COMMON_LANGUAGES]
    assert detect_languages(texts, candidates) == ["gn", "oc-aranes", "zh-TW", "ja", "en"]


def test_without_evidence_there_is_no_answer():
    assert detect_languages(["", " ", ",", "12 345.", "🙂", "a"], COMMON_LANGUAGES) == [None] * 6


def test_which_languages_can_be_detected():
    assert all(map(can_detect, [*COMMON_LANGUAGES, "oc-aranes", "zh-TW", "nb", "sr-Latn"]))
    assert not any(map(can_detect, ["kac", "x-mine", "zh-Latn", "zxx"]))
    tags = [parse_language(label) for label in outputs._KNOWN.split()]
    assert [tag for tag in tags if tag and not can_detect(tag)] == []


def test_empty_outputs():
    assert all(map(is_empty, ["", " \n", ",", "。…", "\ufffd"]))
    assert not any(map(is_empty, ["a", "T.", "7", "好"]))


@pytest.mark.parametrize(
    ("output", "source", "expected"),
    [
        ('"the  CAT sat"', "The cat sat.", True),
        ("Its ﬁne", "It's fine.", True),
        ("今天 天气好", "今天天气好。", True),
        ("The cat sat down.", "The cat sat.", False),
        ("काम", "कम", False),
        ("", "", False),
    ],
)
def test_copies(output, source, expected):
    assert is_copy(output, source) == expected


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("Es la la la la la la", True),
        ("Es la la la la la", False),
        ("Dijo de la, de la, De la casa", True),
        ("Dijo de la de la casa", False),
        (
            "Pues el gato no es un perro y el gato no es un perro y el gato no es un perro y el",
            True,
        ),
        ("No, no, no.", False),
        ("sas sas sas", True),
        ("Sas sas sas.", True),
        ("Es muy muy muy bueno", False),
        ("他说我们去我们去我们去", True),
        ("谢谢，我们研究研究。", False),
        ("ไปไหนไปไหนไปไหน", True),
        ("Der Unununununununununununfall", True),
        ("Hola - - - - - - - - - - - -", True),
        ("Son 10000000000000 euros...", False),
        ("", False),
    ],
)
def test_loops(output, expected):
    assert is_repetitive(output) == expected


def test_ordinary_sentences_are_not_flagged():
    assert not any(is_empty(text) or is_repetitive(text) for text in TEXTS)
