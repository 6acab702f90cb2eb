"""Tables with a row for each sentence and pair of languages, and a list of values by layer."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..statistics import Groups


def of_pair(rows: pa.Table, a: str, b: str) -> pa.Table:
    """One pair's rows, whichever way round it is stored."""
    first, second = pc.field("language_a"), pc.field("language_b")
    return rows.filter((first == a) & (second == b) | (first == b) & (second == a))


def by_layer(rows: pa.Table, column: str) -> NDArray[np.float64]:
    """(sentences, layers)."""
    return pc.list_flatten(rows[column]).to_numpy().reshape(len(rows), -1).astype(float)


def sizes(rows: pa.Table) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The smaller and the larger tree's."""
    both = rows["tokens_a"].to_numpy(), rows["tokens_b"].to_numpy()
    return np.minimum(*both), np.maximum(*both)


def normalised(rows: pa.Table) -> NDArray[np.float64]:
    """Distances (sentences, layers), divided by the larger tree's size."""
    return by_layer(rows, "ted") / sizes(rows)[1][:, None]


def groups(rows: pa.Table) -> Groups:
    return Groups.of(rows["document"].to_pylist(), rows["texts"].to_pylist())
