from collections import Counter

import pytest

from glottoscope.core import Corpus, GlottoscopeError, read_corpus
from glottoscope.core.corpus.holdout import complexity, hold_out, stratified_sample


def numbered(count, **columns):
    return Corpus.from_columns("c", {"en": [f"Sentence {n}." for n in range(count)]}, None, columns)


@pytest.mark.parametrize(("count", "for_axes"), [(300, 50), (100, 50), (99, 49), (11, 5)])
def test_axes_take_the_last_fifty_or_the_last_half(count, for_axes):
    evaluated, axes = hold_out(numbered(count), None)
    assert axes.sentences == tuple(range(count - for_axes, count))
    assert evaluated.sentences == tuple(range(count - for_axes))


def test_the_starter_corpus_has_axis_sentences_of_its_own():
    for axis_corpus in (None, read_corpus()):
        evaluated, axes = hold_out(read_corpus(), axis_corpus)
        assert (len(evaluated), len(axes), axes.source) == (120, 50, "starter-axes")


def test_an_axis_sentence_is_never_evaluated():
    evaluated, axes = hold_out(numbered(100), numbered(70))
    assert axes.sentences == tuple(range(20, 70))
    assert evaluated.sentences == (*range(20), *range(70, 100))
    assert "50 of 100 sentences" in evaluated.notes()[0]
    with pytest.raises(GlottoscopeError, match="no English sentences left"):
        hold_out(numbered(10), numbered(10))


def test_the_proxy_counts_words_and_clauses():
    assert complexity("We paid 1,000 euros.") == 4
    assert complexity("When it rains, we stay.") == 5 + 2 * 5


def test_a_sample_covers_each_fifth_equally_and_grows_by_adding():
    corpus = numbered(200, Depth=[f"{n % 50},5" for n in range(200)])
    small, large = (stratified_sample(corpus, count, 0, "depth") for count in (10, 40))
    assert Counter(n % 50 // 10 for n in small.sentences) == dict.fromkeys(range(5), 2)
    assert set(small.sentences) < set(large.sentences)
    assert small != stratified_sample(corpus, 10, 1, "depth")


def test_labels_are_strata_as_they_stand(tmp_path):
    rows = "".join(f"Sentence {n}.,{'Hard ' if n < 10 else 'easy'}\n" for n in range(40))
    (tmp_path / "c.csv").write_text("en,level\n" + rows)
    sample = stratified_sample(read_corpus(tmp_path / "c.csv"), 8, 0, "level")
    assert Counter(sample.columns["level"]) == {"Hard": 2, "easy": 6}


@pytest.mark.parametrize(
    ("cells", "column", "cause"),
    [
        (["1", "2"], "other", "no column 'other'.*'level'"),
        (["1", "n/a"], "level", "sentence 1 has 'n/a'"),
    ],
)
def test_an_unusable_column_is_refused(cells, column, cause):
    with pytest.raises(GlottoscopeError, match=cause):
        stratified_sample(numbered(2, level=cells), 1, 0, column)
