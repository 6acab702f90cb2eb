"""Seeded bootstrap intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 1000
SEED = 0
MIN_DOCUMENTS = 20
_DRAWS_AT_ONCE = 2**22


@dataclass(frozen=True)
class Estimate:
    """Means with their 95% percentile intervals, which are NaN for a single sentence."""

    mean: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    resampled: str  # "sentences" or "documents"


def bootstrap_mean(values: NDArray[np.float64], documents: Sequence[str | None]) -> Estimate:
    """Estimate the mean of each column of `values` (sentences, columns).

    Sentences of one document are not independent, so whole documents are resampled where there
    are enough of them. The draws depend only on the seed and the number of groups: estimates
    over the same sentences are paired, and none depends on what else was computed.
    """
    numbers = {name: number for number, name in enumerate(dict.fromkeys(documents))}
    by_document = None not in numbers and len(numbers) >= MIN_DOCUMENTS
    groups = np.array([numbers[d] for d in documents]) if by_document else np.arange(len(values))
    sizes = np.bincount(groups)
    sums = np.zeros((len(sizes), values.shape[1]))
    np.add.at(sums, groups, values)

    if len(sizes) < 2:
        low = high = np.full(values.shape[1], np.nan)
    else:
        low, high = np.percentile(_resampled_means(sums, sizes), [2.5, 97.5], axis=0)
    return Estimate(values.mean(axis=0), low, high, "documents" if by_document else "sentences")


def _resampled_means(sums: NDArray[np.float64], sizes: NDArray[np.intp]) -> NDArray[np.float64]:
    count = len(sizes)
    generator = np.random.default_rng(SEED)
    step = max(1, _DRAWS_AT_ONCE // count)
    means = []
    for start in range(0, RESAMPLES, step):
        rows = min(step, RESAMPLES - start)
        draws = generator.integers(count, size=(rows, count)) + count * np.arange(rows)[:, None]
        weights = np.bincount(draws.ravel(), minlength=rows * count).reshape(rows, count)
        means.append(weights.astype(float) @ sums / (weights @ sizes)[:, None])
    return np.concatenate(means)
