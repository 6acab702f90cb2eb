import numpy as np
import pytest

from glottoscope.core.structure import sentence_alignment
from glottoscope.core.structure.sentence_alignment import (
    linear_cka,
    retrieval_chance,
    retrieved,
    unrelated_cosines,
)


@pytest.fixture
def sides(monkeypatch):
    monkeypatch.setattr(sentence_alignment, "_CELLS_AT_ONCE", 100)
    rng = np.random.default_rng(0)
    a = rng.normal(size=(23, 6)) + 2
    return a, a + rng.normal(size=a.shape) * 0.7


def cka(a, b):
    """By the U-centred Gram matrices of Székely and Rizzo (2014), which give the same estimator."""

    def centred(x):
        n, gram = len(x), x @ x.T * (1 - np.eye(len(x)))
        sums = gram.sum(axis=0) / (n - 2)
        return (gram - sums - sums[:, None] + gram.sum() / (n - 1) / (n - 2)) * (1 - np.eye(n))

    k, m = centred(a), centred(b)
    return (k * m).sum() / np.linalg.norm(k) / np.linalg.norm(m)


def test_retrieval_and_the_unrelated_cosine_follow_their_definitions(sides):
    a, b = sides
    cosines = a @ b.T / np.outer(*(np.linalg.norm(x, axis=1) for x in sides))
    rivals = np.array([np.delete([cosines[n], cosines[:, n]], n, 1).ravel() for n in range(23)])
    assert 0 < retrieved(a, b).sum() < 23
    assert retrieved(a, b).tolist() == (cosines.diagonal() > rivals.max(axis=1)).tolist()
    np.testing.assert_allclose(unrelated_cosines(a, b), rivals.mean(axis=1))
    assert not retrieved(a * 0 + 1, a * 0 + 1).any()


def test_cka_and_its_jackknife_follow_their_definitions(sides):
    without = [cka(*(np.delete(x, n, axis=0) for x in sides)) for n in range(23)]
    assert linear_cka(*sides) == pytest.approx((cka(*sides), np.sqrt(22 * np.var(without))))
    turned = sides[0] @ np.linalg.qr(sides[1][:6])[0] * 3 + 30_000
    assert linear_cka(sides[0], turned)[0] == pytest.approx(1)
    assert np.isnan(linear_cka(sides[0][:3], sides[1][:3])).all()


def test_unrelated_states_score_chance_even_with_more_dimensions_than_sentences():
    trials = np.random.default_rng(1).normal(size=(300, 2, 10, 50))
    assert np.mean([retrieved(*t) for t in trials]) == pytest.approx(
        retrieval_chance(10), abs=0.015
    )
    assert np.mean([linear_cka(*t)[0] for t in trials]) == pytest.approx(0, abs=0.03)
