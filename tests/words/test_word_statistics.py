from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr

from glottoscope.core.statistics import Groups, bootstrap_mean, bootstrap_ratios, mantel_test


def alone(count):
    return Groups(tuple(range(count)), "sentences")


def test_a_ratio_is_of_sums_and_has_the_draws_of_a_mean():
    rng = np.random.default_rng(0)
    tops, bottoms = rng.random((2, 30, 2))
    groups = Groups(tuple(n // 3 for n in range(30)), "documents")
    samples = {"ratio": (np.divide, [tops, bottoms]), "mean": (np.divide, [tops, tops**0])}
    found = bootstrap_ratios(samples, groups)
    np.testing.assert_allclose(found["ratio"].mean, tops.sum(axis=0) / bottoms.sum(axis=0))
    np.testing.assert_allclose(found["mean"].resamples, bootstrap_mean(tops, groups).resamples)
    same = found["ratio"].less(found["ratio"])
    assert same.columns("value", 1) == {"value": 0, "low": 0, "high": 0}


def test_a_ratio_without_a_denominator_or_of_one_sentence_has_no_interval():
    ones, first = np.ones((3, 1)), np.array([[1.0], [0], [0]])
    found = bootstrap_ratios(
        {0: (np.divide, [ones, 0 * ones]), 1: (np.divide, [first] * 2)}, alone(3)
    )
    assert found[0].columns("value", 0) == {"value": None, "low": None, "high": None}
    assert found[1].columns("value", 0) == {"value": 1, "low": None, "high": None}
    [single] = bootstrap_ratios({0: (np.divide, [ones[:1]] * 2)}, alone(1)).values()
    assert single.columns("value", 0) == {"value": 1, "low": None, "high": None}


def test_mantel_tries_every_order_of_a_few_languages():
    rng = np.random.default_rng(1)
    a, b = (squareform(pdist(rng.random((5, 3))).round(1)) for _ in range(2))
    rhos = np.array(
        [spearmanr(squareform(a), squareform(b[np.ix_(o, o)]))[0] for o in permutations(range(5))]
    )
    assert mantel_test(a, b) == pytest.approx((rhos[0], (rhos >= rhos[0] - 1e-12).mean()))


def test_mantel_is_seeded_for_many_languages():
    rng = np.random.default_rng(2)
    a, b = (squareform(pdist(rng.random((9, 3)))) for _ in range(2))
    assert mantel_test(a, a**2) == pytest.approx((1, 1e-4))
    assert mantel_test(a, b) == mantel_test(a, b)
    assert mantel_test(a, b)[1] > 0.05
    assert np.isnan(mantel_test(a, a * 0)).all()
