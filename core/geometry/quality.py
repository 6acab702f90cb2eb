"""Good and bad translations."""

import numpy as np
from numpy.typing import NDArray


def good_and_bad(
    quality: NDArray[np.float64], split: str
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which sentences are good and which bad, by a score in which higher is better.

    "median" sets those above it against the rest, and "thirds" the top third against the bottom
    third. Equal scores are never parted.
    """
    low, high = np.quantile(quality, [1 / 3, 2 / 3] if split == "thirds" else [0.5, 0.5])
    return quality > high, quality <= low
