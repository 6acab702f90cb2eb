"""An analysis's measures in one shape, in which a series sets its models side by side."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..statistics import Groups, Ratio

Pair = tuple[str, str]  # a measure of one language has it twice


class Statistics(NamedTuple):
    """What one pair's figures are made of, with a row for each sentence."""

    sentences: NDArray[np.integer]
    groups: Groups
    values: NDArray[np.float64]  # (sentences, layers or 1)
    ratio: Ratio | None = None  # if a figure is not the mean of `values`


class Measure(NamedTuple):
    """`summary` takes a pivot language, or None for all pairs. So does `control`.

    Both give language_a, language_b, layer, value, low, high, sentences and resampled.
    """

    title: str
    summary: Callable[[str | None], pa.Table]
    statistics: Callable[[Pair], Statistics | None]  # None if sentences have no values of their own
    digits: str = ".3f"
    control: Callable[[str | None], pa.Table] | None = None
    control_name: str = "unrelated sentences"
    printed: bool = True  # by commands and in reports
