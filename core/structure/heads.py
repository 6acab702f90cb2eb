"""Trees as arrays of heads: token 0 is the root, and every other token's head comes before it."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray


def concatenate_trees(trees: Iterable[ArrayLike]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Check `trees`; return all their heads in a row and where each tree starts, plus the end."""
    arrays = [as_array(tree) for tree in trees]
    for index, array in enumerate(arrays):
        if array.ndim != 1 or not array.size or array.dtype.kind not in "iu":
            raise ValueError(f"tree {index} is not a non-empty, flat array of integer heads")
    sizes = np.array([len(array) for array in arrays], np.int64)
    starts = np.concatenate([[0], sizes.cumsum()])
    heads = np.concatenate([np.empty(0, np.int64), *arrays], dtype=np.int64, casting="unsafe")
    tokens = np.arange(len(heads)) - np.repeat(starts[:-1], sizes)
    wrong = np.flatnonzero((heads < 0) | (heads >= np.maximum(tokens, 1)))
    if wrong.size:
        at = wrong[0]
        raise ValueError(
            f"in tree {np.searchsorted(starts, at, side='right') - 1}, token {tokens[at]} has the "
            f"head {heads[at]}; token 0 must have head 0 and any other an earlier token"
        )
    return heads.astype(np.int32), starts


def as_array(values: ArrayLike) -> np.ndarray:
    """`np.asarray` that also takes tensors on a GPU, as `spanning_trees` returns them."""
    return np.asarray(values.cpu() if hasattr(values, "cpu") else values)
