"""Languages joined into a tree by their distances."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Join(NamedTuple):
    first: tuple[str, ...]
    second: tuple[str, ...]
    distance: float  # the mean of those between the two groups' languages


class Clustering(NamedTuple):
    order: tuple[str, ...]  # one in which no branches cross
    joins: tuple[Join, ...]  # the nearest first


def cluster(languages: Sequence[str], distances: NDArray[np.float64]) -> Clustering:
    """Average linkage. `distances` are in the order of `itertools.combinations(languages, 2)`."""
    from scipy.cluster.hierarchy import linkage

    groups: list[tuple[str, ...]] = [(tag,) for tag in languages]
    joins = []
    for first, second, distance, _ in linkage(distances, "average", optimal_ordering=True):
        joins.append(Join(groups[int(first)], groups[int(second)], float(distance)))
        groups.append(joins[-1].first + joins[-1].second)
    return Clustering(groups[-1], tuple(joins))
