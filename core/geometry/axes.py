"""Contrastive language axes (geometry thesis, section 4). Vectors lie along the last dimension."""

import math

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.floating]

# Unit vectors that differ by less are the same but for float32 rounding.
NEGLIGIBLE = 1e-5


def unit(vectors: Vectors, negligible: float = 0) -> NDArray[np.float64]:
    """Each vector at length 1, or zero if it has no direction."""
    vectors = np.asarray(vectors, np.float64)
    norms = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.divide(vectors, norms, out=np.zeros_like(vectors), where=norms > negligible)


def contrastive_axis(mean: Vectors, contrast_mean: Vectors) -> NDArray[np.float64]:
    """v = unit(unit(mean) - unit(contrast_mean)), from the two languages' mean states."""
    return unit(unit(mean) - unit(contrast_mean), NEGLIGIBLE)


def without(axis: Vectors, other: Vectors) -> NDArray[np.float64]:
    """The unit axis that is left of `axis` when the unit axis `other` is projected out."""
    return unit(axis - (axis * other).sum(axis=-1, keepdims=True) * other, NEGLIGIBLE)


def second_half(blocks: int) -> range:
    return range(math.ceil(blocks / 2), blocks + 1)
