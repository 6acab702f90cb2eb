from dataclasses import replace

from glottoscope.core.corpus import Corpus, Parse

RAINS = Parse(((0, 2), (3, 8)), (1, -1), ("expl", "root"))
PLAIN = Corpus.from_columns("x", {"en": ["Hm.", "It rains."], "de": ["Hm.", "Es regnet."]})
PARSED = replace(PLAIN, parses={"en": (None, RAINS)})


def test_parses_follow_the_chosen_rows_and_languages():
    assert PARSED.take([1]).parses == {"en": (RAINS,)}
    assert PARSED.select(["English"], limit=1).parses == {"en": (None,)}
    assert PARSED.select(["de"]).parses == {}


def test_parses_survive_json_and_leave_the_digest_alone():
    assert Corpus.from_json(PARSED.to_json()) == PARSED
    assert PARSED.digest == PLAIN.digest


def test_a_corpus_stored_before_there_were_parses_is_read_as_it_was_written():
    stored = '{"name": "x", "texts": {"fr": ["e\\u0301", null]}, "sentences": [3, 5], "documents": ["a", null]}'  # noqa: E501
    assert Corpus.from_json(stored) == Corpus("x", {"fr": ("e\u0301", None)}, (3, 5), ("a", None))
