"""Units of work that make trees and measure the distances between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..geometry.edits import Edit
from ..keys import bytes_key
from ..models.host import ModelHost
from ..models.identity import ModelRef
from ..models.tokens import Passage
from ..store.schema import DISTANCES, TREES, Table
from .checks import refuse_non_finite

if TYPE_CHECKING:
    from torch import Tensor

# Raise one when a fix changes its results, so that stored ones are computed again.
TREE_METHOD = 1
DISTANCE_METHOD = 1

_TREE_ROWS = pa.schema(
    {
        "tree": pa.string(),
        "shape": pa.string(),
        "size": pa.int32(),
        "unknown": pa.int32(),
        "token_ids": pa.list_(pa.int32()),
        "tokens": pa.list_(pa.string()),
        "heads": pa.list_(pa.list_(pa.uint16())),
    }
)


@dataclass(frozen=True)
class TreeItem:
    key: str
    name: str  # for messages
    passage: Passage  # the tree is made of its own tokens
    edit: Edit | None = None


@dataclass(frozen=True)
class TreeUnit:
    """One forward pass."""

    table: ClassVar[Table] = TREES
    model: ModelRef
    batch: Sequence[TreeItem]

    @property
    def items(self) -> int:
        return len(self.batch)

    @property
    def cost(self) -> int:
        return sum(len(item.passage) for item in self.batch)

    def run(self, host: ModelHost) -> pa.Table:
        heads, finite = self._read(host)
        refuse_non_finite(self.model, finite, [item.name for item in self.batch])
        rows = [_tree_row(item, heads[:, row]) for row, item in enumerate(self.batch)]
        return pa.Table.from_pylist(rows, _TREE_ROWS)

    def _read(self, host: ModelHost) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """Heads (layers, batch, nodes), and whether the states were finite (layers, batch)."""
        import torch

        from ..models.passages import read_passages
        from ..structure.trees import nearest_earlier

        own = [item.passage.own for item in self.batch]
        width = max(map(len, own))
        # Padding repeats a sentence's last node, so its states need no mask.
        nodes = torch.tensor([row + row[-1:] * (width - len(row)) for row in own])

        def summarise(states: "Tensor") -> tuple["Tensor", "Tensor"]:
            nonlocal nodes
            nodes = nodes.to(states.device)
            states = states[torch.arange(len(nodes), device=states.device)[:, None], nodes]
            return nearest_earlier(states), states.abs().amax(dim=(1, 2)).isfinite()

        passages, edits = [i.passage for i in self.batch], [i.edit for i in self.batch]
        layers = read_passages(host.model(self.model), passages, summarise, edits)
        heads, finite = (np.stack([t.cpu().numpy() for t in p]) for p in zip(*layers, strict=True))
        return heads, finite


def _tree_row(item: TreeItem, padded: NDArray[np.int64]) -> dict[str, object]:
    tokens, nodes = item.passage.tokens, item.passage.own
    heads = padded[:, : len(nodes)].astype("<u2")
    return {
        "tree": item.key,
        "shape": bytes_key(str(heads.shape).encode() + heads.tobytes()),
        "size": len(nodes),
        "unknown": tokens.unknown,
        "token_ids": [tokens.ids[node] for node in nodes],
        "tokens": [tokens.labels[node] for node in nodes],
        "heads": list(heads),
    }


@dataclass(frozen=True)
class DistanceUnit:
    """The distances of some pairs of shapes, layer by layer."""

    table: ClassVar[Table] = DISTANCES
    model: ClassVar[None] = None
    heads: Mapping[str, NDArray[np.uint16]]  # by shape, each (layers, tokens)
    pairs: Sequence[tuple[str, str]]
    items: int

    @property
    def cost(self) -> int:
        return self.items

    def run(self, host: ModelHost) -> pa.Table:
        from ..structure.distance import tree_edit_distances

        layers = len(next(iter(self.heads.values())))
        first = {shape: index * layers for index, shape in enumerate(self.heads)}
        starts = np.array([(first[a], first[b]) for a, b in self.pairs])
        pairs = starts[:, None, :] + np.arange(layers)[:, None]
        trees = [tree for heads in self.heads.values() for tree in heads]
        distances = tree_edit_distances(trees, pairs.reshape(-1, 2))
        return pa.table(
            {
                "shape_a": [a for a, _ in self.pairs],
                "shape_b": [b for _, b in self.pairs],
                "method": [DISTANCE_METHOD] * len(self.pairs),
                "ted": list(distances.reshape(-1, layers).astype(np.uint16)),
            }
        )
