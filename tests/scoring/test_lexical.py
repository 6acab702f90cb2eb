"""chrF, BLEU and TER, against sacrebleu's public interface."""

from dataclasses import replace

import pytest
from sacrebleu.metrics import BLEU, CHRF, TER

from glottoscope.core.scoring import (
    KIWI,
    SCORERS,
    ScorerError,
    ScorerRef,
    corpus_score,
    identify_scorer,
    load_scorer,
)

from .conftest import ROWS

LEXICAL = ("chrf", "bleu", "ter")

ASIAN = {"normalized": True, "asian_support": True}


@pytest.fixture
def score(memos):
    def score(name, language, outputs, references):
        scorer = load_scorer(identify_scorer(name, memos), "cpu")
        return scorer.score(language, ["source"] * len(outputs), outputs, references)

    return score


@pytest.mark.parametrize(
    ("name", "language", "metric", "options"),
    [
        ("chrF", "de", CHRF, {}),
        ("chrf", "ja", CHRF, {}),
        ("BLEU", "de", BLEU, {}),
        ("bleu", "zh", BLEU, {"tokenize": "zh"}),
        ("bleu", "ja", BLEU, {"tokenize": "char"}),
        ("TER", "de", TER, {}),
        ("ter", "zh", TER, ASIAN),
        ("ter", "ja", TER, ASIAN),
    ],
)
def test_scores_and_signatures_are_sacrebleus(score, memos, name, language, metric, options):
    texts = [row[language] for row in ROWS[:8]]
    outputs = [text[i:] + text[:i] for i, text in enumerate(texts)] + ["", texts[0][:3], "a", ""]
    references = [*texts, texts[0], texts[0], "", ""]
    ref = identify_scorer(name, memos)
    scores = score(name, language, outputs, references)

    single = metric(**options, **({"effective_order": True} if metric is BLEU else {}))
    expected = [single.sentence_score(o, [r]) for o, r in zip(outputs, references, strict=True)]
    assert scores.values == [result.score for result in expected]
    assert ref.signature(language) == f"{expected[0].name}|{single.get_signature()}"

    whole = metric(**options)
    for part in (slice(None), slice(2, 5), slice(9, 10)):
        total = whole.corpus_score(outputs[part], [references[part]])
        assert corpus_score(ref, language, scores.statistics[part]) == total.score
    assert ref.signature(language, corpus=True) == f"{total.name}|{whole.get_signature()}"
    assert ref.higher_is_better == (metric is not TER)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("zh", "今天天气很好我们去公园"),
        ("zh-TW", "今天天氣很好我們去公園"),
        ("yue", "今日天氣好好我哋去公園"),
        ("ja", "今日は天気がいいので公園へ行く"),
        ("th", "วันนี้อากาศดีมาก"),
        ("km", "ថ្ងៃនេះអាកាសធាតុល្អ"),
    ],
)
def test_scripts_without_spaces_get_partial_credit(score, language, text):
    outputs = [text, text[:-1]]
    same, near = score("bleu", language, outputs, [text] * 2).values
    assert same == pytest.approx(100) and 70 < near < 100
    same, near = score("ter", language, outputs, [text] * 2).values
    assert same == 0 and 0 < near < 20


def test_a_perfect_short_sentence_has_full_bleu(score):
    assert score("bleu", "de", ["Guten Tag"], ["Guten Tag"]).values == [pytest.approx(100)]


@pytest.mark.parametrize("name", LEXICAL)
@pytest.mark.parametrize(
    "references", [None, ["a"], [["a"], ["b"]], [["a", "b"]], "ab", ["a", None]]
)
def test_references_must_pair_up_with_outputs(score, name, references):
    with pytest.raises(ScorerError, match="reference"):
        score(name, "de", ["a", "b"], references)


def test_keys_follow_what_changes_a_score(memos):
    chrf, bleu, ter = (identify_scorer(name, memos) for name in LEXICAL)
    older = replace(bleu, revision="2.0.0")
    keys = [ref.key("de") for ref in (chrf, bleu, ter, older)]
    keys += [ref.key(language) for ref in (bleu, ter) for language in ("zh", "th")]
    assert len(set(keys)) == len(keys)
    assert older.signature("ko").endswith("tok:char|smooth:exp|version:2.0.0")
    assert "split:char" in ter.signature("th")
    with pytest.raises(ScorerError, match=r"not 2\.0\.0"):
        load_scorer(older, "cpu")


def test_a_corpus_score_needs_statistics(memos):
    with pytest.raises(ScorerError, match="at least one"):
        corpus_score(identify_scorer("bleu", memos), "de", [])
    with pytest.raises(ScorerError, match="mean"):
        corpus_score(ScorerRef(KIWI, "a" * 40, False), "de", [[]])


def test_a_scorer_is_what_its_entry_in_the_table_says(memos):
    for name, entry in SCORERS.items():
        ref = ScorerRef(entry.name, "1", entry.needs_references)
        assert (ref.label, ref.higher_is_better) == (entry.label, name not in ("ter", "loss"))
        assert ref.key("de", 1) != ref.key("de", 2)
    with pytest.raises(ScorerError, match="no scorer 'meteor'"):
        ScorerRef("meteor", "1", True).key("de")
