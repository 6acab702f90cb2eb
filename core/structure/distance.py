"""Tree edit distance (structure paper, section 3.2) and the mapping behind it."""

import os
import warnings
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import kernel
from .heads import as_array, concatenate_trees

_PAIRS_PER_TASK = 512


def tree_edit_distances(
    trees: Iterable[ArrayLike],
    pairs: ArrayLike,
    *,
    device: str = "cpu",
    threads: int | None = None,
) -> NDArray[np.int64]:
    """Exact edit distances between ordered trees: insert and delete cost 1, relabel 0.

    trees: head arrays, as `spanning_trees` gives them; children are in token order.
    pairs: (P, 2) indices into `trees`. Returns P distances, not normalised.
    device: there is only a CPU kernel; naming a GPU warns and gives the same result.
    threads: all cores available to the process by default.
    """
    kind = str(device).partition(":")[0]
    if kind not in ("cpu", "cuda", "mps"):
        raise ValueError(f"device must be cpu, cuda or mps, not {device!r}")
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be at least 1, not {threads}")
    if kind != "cpu":
        warnings.warn(f"No edit distance kernel for {device}; using the CPU.", stacklevel=2)

    heads, starts = concatenate_trees(trees)
    pairs = as_array(pairs)
    if not pairs.size:
        return np.empty(0, np.int64)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or pairs.dtype.kind not in "iu":
        raise ValueError(f"pairs must be integers of shape (P, 2), not {pairs.dtype} {pairs.shape}")
    if pairs.min() < 0 or pairs.max() >= len(starts) - 1:
        raise ValueError(f"pairs must be indices into the {len(starts) - 1} trees given")

    threads = threads or _available_cores()
    tasks = min(len(pairs), max(threads, len(pairs) // _PAIRS_PER_TASK))
    measure = partial(kernel.pair_distances, starts, *kernel.lay_out(heads, starts))
    parts = np.array_split(np.array(pairs, np.int64, order="C"), tasks)
    with ThreadPoolExecutor(threads) as pool:
        return np.concatenate(list(pool.map(measure, parts)))


def edit_mapping(heads_a: ArrayLike, heads_b: ArrayLike) -> NDArray[np.int32]:
    """For each token of a, the token of b that one cheapest edit script keeps it as, or -1.

    The script deletes a's tokens at -1 and inserts the tokens of b that are not named. It sees
    shapes only, and there are usually several equally cheap scripts.
    """
    heads, starts = concatenate_trees([heads_a, heads_b])
    _, keyroots, counts, cells = kernel.lay_out(heads, starts)
    side = int(cells[1].prod() < cells[0].prod())
    n, m = np.diff(starts)
    left_a, left_b = np.empty(n, np.int32), np.empty(m, np.int32)
    number_a = kernel.post_order(heads[:n], bool(side), left_a)
    number_b = kernel.post_order(heads[n:], bool(side), left_b)
    roots_a, roots_b = keyroots[side, : counts[side, 0]], keyroots[side, n : n + counts[side, 1]]

    worth, table, columns = kernel.workspace(max(n, m))
    kernel.fill_worth(left_a, roots_a, left_b, roots_b, worth, table, columns)
    partners = kernel.trace_mapping(left_a, left_b, worth)[number_a]
    return np.where(partners < 0, -1, np.argsort(number_b)[partners]).astype(np.int32)


def _available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # honours a cluster job's allocation
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
