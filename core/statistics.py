"""Seeded intervals and tests over sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 1000
FLIPS = 9999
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
    resamples: NDArray[np.float64]  # (RESAMPLES, columns), the means behind the interval

    def columns(self, name: str, column: int) -> dict[str, float | None]:
        """One column's mean as `name`, with `low` and `high`, for a row of a table."""
        ends = {"low": float(self.low[column]), "high": float(self.high[column])}
        return {name: float(self.mean[column])} | {
            k: None if np.isnan(v) else v for k, v in ends.items()
        }


def bootstrap_mean(values: NDArray[np.float64], documents: Sequence[str | None]) -> Estimate:
    """Estimate the mean of each column of `values` (sentences, columns).

    Sentences of one document are not independent, so whole documents are resampled where there
    are enough of them. The draws depend only on the seed and the number of groups: estimates
    over the same sentences are paired, and none depends on what else was computed.
    """
    sums, sizes, unit = _groups(values, documents)
    resamples = _resampled_means(sums, sizes)
    low, high = np.percentile(resamples, [2.5, 97.5], axis=0)
    if len(sizes) < 2:
        low = high = np.full(values.shape[1], np.nan)
    return Estimate(values.mean(axis=0), low, high, unit, resamples)


def sign_flip_test(
    differences: NDArray[np.float64], documents: Sequence[str | None]
) -> NDArray[np.float64]:
    """For each column of paired differences, the two-sided p-value of a mean of zero.

    It flips the signs of the same groups that `bootstrap_mean` resamples.
    """
    sums, _, _ = _groups(differences, documents)
    generator = np.random.default_rng(SEED)
    # Sums in another order round otherwise, and must still count as equally extreme.
    observed = np.abs(sums.sum(axis=0)) - 1e-9 * np.abs(sums).sum(axis=0)
    extreme = np.ones(sums.shape[1])
    for rows in _steps(FLIPS, len(sums)):
        signs = generator.integers(2, size=(rows, len(sums))) * 2.0 - 1
        extreme += (np.abs(signs @ sums) >= observed).sum(axis=0)
    return extreme / (FLIPS + 1)


def holm(p_values: NDArray[np.float64]) -> NDArray[np.float64]:
    """p-values corrected for their number, by Holm's step-down method."""
    order = np.argsort(p_values)
    corrected = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)[np.argsort(order)]


def _groups(
    values: NDArray[np.float64], documents: Sequence[str | None]
) -> tuple[NDArray[np.float64], NDArray[np.intp], str]:
    """Each independent group's sums and size, and what the groups are."""
    numbers = {name: number for number, name in enumerate(dict.fromkeys(documents))}
    by_document = None not in numbers and len(numbers) >= MIN_DOCUMENTS
    groups = np.array([numbers[d] for d in documents]) if by_document else np.arange(len(values))
    sizes = np.bincount(groups)
    sums = np.zeros((len(sizes), values.shape[1]))
    np.add.at(sums, groups, values)
    return sums, sizes, "documents" if by_document else "sentences"


def _steps(draws: int, groups: int) -> list[int]:
    """`draws`, in parts that fit in memory."""
    step = max(1, _DRAWS_AT_ONCE // groups)
    return [min(step, draws - start) for start in range(0, draws, step)]


def _resampled_means(sums: NDArray[np.float64], sizes: NDArray[np.intp]) -> NDArray[np.float64]:
    count = len(sizes)
    generator = np.random.default_rng(SEED)
    means = []
    for rows in _steps(RESAMPLES, count):
        draws = generator.integers(count, size=(rows, count)) + count * np.arange(rows)[:, None]
        weights = np.bincount(draws.ravel(), minlength=rows * count).reshape(rows, count)
        means.append(weights.astype(float) @ sums / (weights @ sizes)[:, None])
    return np.concatenate(means)
