import numpy as np
import pytest

from glottoscope.core import (
    Corpus,
    GlottoscopeError,
    compare_languages,
    read_corpus,
    sentence_trees,
)
from glottoscope.core.statistics import Groups, bootstrap_mean

from ..oracles import apted_distance

COLUMNS = {
    "en": ["It rains.", "The dog sleeps.", "Who is there?", "We left early."],
    "de": ["Es regnet.", "", "Wer ist da?", "Wir gingen früh."],
    "es": ["Llueve.", "El perro duerme.", "¿Quién es?", "Salimos temprano."],
}


@pytest.fixture
def comparison(llama):
    return compare_languages(llama, Corpus.from_columns("small", COLUMNS))


def test_rows_equal_apted_on_each_sentences_trees(comparison, llama):
    trees = {text: sentence_trees(llama, text) for c in COLUMNS.values() for text in c if text}
    rows = comparison.rows().to_pylist()
    assert len(rows) == (3 + 4 + 3) * 4
    for row in rows:
        a, b = (trees[COLUMNS[row[f"language_{side}"]][row["sentence"]]] for side in "ab")
        assert (row["tokens_a"], row["tokens_b"]) == (len(a.tokens), len(b.tokens))
        assert row["ted"] == apted_distance(a.at(row["layer"]), b.at(row["layer"]))
        assert row["ted_normalized"] == row["ted"] / max(len(a.tokens), len(b.tokens))


def test_every_table_agrees_with_the_rows(comparison):
    rows = comparison.rows().to_pandas()
    keys = ["language_a", "language_b", "layer"]
    expected = rows.groupby(keys)["ted_normalized"].agg(["mean", "size"])
    for table in (comparison.means(), comparison.summary()):
        found = table.to_pandas().set_index(keys).sort_index()
        np.testing.assert_allclose(found["mean"], expected["mean"])
        assert found["sentences"].tolist() == expected["size"].tolist()

    listed = comparison.pair_sentences("es", "en", 2).to_pandas()
    assert listed["ted_normalized"].is_monotonic_decreasing
    listed = listed.sort_values("sentence")
    pair = rows.query("language_a == 'en' and language_b == 'es' and layer == 2")
    assert listed["text_a"].tolist() == COLUMNS["es"]
    assert listed["tokens_a"].tolist() == pair["tokens_b"].tolist()
    assert listed["ted"].tolist() == pair["ted"].tolist()


def test_an_interval_does_not_depend_on_the_pivot_or_the_other_languages(llama):
    def interval(languages, pivot):
        rows = compare_languages(llama, read_corpus(), languages, limit=12).summary(pivot)
        rows = rows.to_pandas().query("language_a != 'ja' and language_b != 'ja'")
        assert len(rows) == 4 and (rows["low"] < rows["high"]).all()
        return rows[["low", "high"]].to_numpy()

    np.testing.assert_allclose(interval(["en", "de"], None), interval(["ja", "en", "de"], "German"))


def test_the_bootstrap_matches_the_normal_interval():
    values = np.random.default_rng(0).normal(size=(5000, 2)) * [1, 3]
    estimate = bootstrap_mean(values, Groups.of([None] * 5000, range(5000)))
    half_width = 1.96 * values.std(axis=0) / np.sqrt(5000)
    np.testing.assert_allclose((estimate.high - estimate.low) / 2, half_width, rtol=0.08)
    assert np.isfinite(estimate.low).all()
    np.testing.assert_array_equal(
        estimate.low, bootstrap_mean(values, Groups.of([None] * 5000, range(5000))).low
    )


@pytest.mark.parametrize(("count", "unit"), [(19, "sentences"), (20, "documents")])
def test_whole_documents_are_resampled_from_twenty_on(count, unit):
    levels = np.random.default_rng(0).normal(size=count)
    rows = range(count * 25)
    groups = Groups.of([str(row // 25) for row in rows], rows)
    estimate = bootstrap_mean(levels.repeat(25)[:, None], groups)
    independent = count if unit == "documents" else count * 25
    assert estimate.resampled == unit
    width = 2 * 1.96 * levels.std() / np.sqrt(independent)
    np.testing.assert_allclose(estimate.high - estimate.low, width, rtol=0.15)


def test_repeating_the_sentences_does_not_narrow_an_interval(llama):
    once = read_corpus().select(["en", "de"], limit=6)
    repeated = Corpus.from_columns("c", {tag: texts * 4 for tag, texts in once.texts.items()})
    first, second = (compare_languages(llama, c).summary() for c in (once, repeated))
    for end in ("low", "high"):
        np.testing.assert_allclose(first[end], second[end], equal_nan=False)


def test_rows_in_any_order_are_all_measured(llama):
    shuffled = read_corpus().take([9, 2, 30, 4])
    assert compare_languages(llama, shuffled, ["en", "de"]).sentences == 4


def test_one_sentence_has_no_interval(llama):
    summary = compare_languages(llama, limit=1).summary()
    assert summary["low"].null_count == len(summary) == 45 * 4


def test_a_comparison_needs_a_pair(llama):
    with pytest.raises(GlottoscopeError, match="two or more languages"):
        compare_languages(llama, languages=["en", "English"])
    with pytest.raises(GlottoscopeError, match="None of the chosen sentences"):
        compare_languages(llama, Corpus.from_columns("c", {"en": ["A.", ""], "de": ["", "B."]}))
