"""The unit of work that makes trees, and takes what else their forward pass can give."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..geometry.edits import Edit
from ..keys import bytes_key, content_key
from ..models.host import ModelHost
from ..models.identity import ModelRef
from ..models.tokens import Passage
from ..store.schema import LOSSES, STATES, TREES
from .checks import refuse_non_finite
from .work import Rows

if TYPE_CHECKING:
    from torch import Tensor

# Raise one when a fix changes its results, so that stored ones are computed again.
TREE_METHOD = 1
MEAN_METHOD = 1
LOSS_METHOD = 1

_TREE_ROWS = pa.schema(
    {
        "tree": pa.string(),
        "shape": pa.string(),
        "size": pa.int32(),
        "unknown": pa.int32(),
        "layers": pa.int32(),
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
    """One forward pass. It can also keep each tree's mean state, and each sentence's loss."""

    model: ModelRef
    batch: Sequence[TreeItem]
    means: bool = False
    losses: bool = False

    @property
    def items(self) -> int:
        return len(self.batch)

    @property
    def cost(self) -> int:
        return sum(len(item.passage) for item in self.batch)

    def run(self, host: ModelHost) -> Rows:
        (heads, finite, *means), losses = self._read(host)
        refuse_non_finite(self.model, finite, [item.name for item in self.batch])
        trees = [_tree_row(item, heads[:, row]) for row, item in enumerate(self.batch)]
        keys = [item.key for item in self.batch]
        rows = {TREES: pa.Table.from_pylist(trees, _TREE_ROWS)}
        if self.means:
            values = [list(state) for state in means[0].swapaxes(0, 1)]
            rows[STATES] = pa.table({"state": list(map(mean_key, keys)), "values": values})
        if self.losses:
            columns = {"method": [LOSS_METHOD] * len(keys), "loss": pa.array(losses, pa.float64())}
            rows[LOSSES] = pa.table({"tree": keys, **columns})
        return rows

    def _read(self, host: ModelHost) -> tuple[list[np.ndarray], list[float | None]]:
        """Arrays (layers, batch, ...) of heads, finiteness and any means; and any losses."""
        import torch

        from ..models.likelihood import sentence_losses
        from ..models.passages import read_passages
        from ..structure.trees import nearest_earlier

        model, passages = host.model(self.model), [item.passage for item in self.batch]
        sizes = torch.tensor([len(passage.own) for passage in passages])
        width = int(sizes.max())
        # Padding repeats a sentence's last node, so its states need no mask.
        nodes = torch.tensor([p.own + p.own[-1:] * (width - len(p.own)) for p in passages])
        shares = ((torch.arange(width) < sizes[:, None]) / sizes[:, None])[..., None]
        losses: list[float | None] = []

        def summarise(states: "Tensor") -> list["Tensor"]:
            nonlocal nodes, shares
            nodes, shares = nodes.to(states.device), shares.to(states.device)
            states = states[torch.arange(len(nodes), device=states.device)[:, None], nodes]
            means = [(states.float() * shares).sum(dim=1)] if self.means else []
            return [nearest_earlier(states), states.abs().amax(dim=(1, 2)).isfinite(), *means]

        def finish(states: "Tensor") -> None:
            if self.losses:
                losses.extend(sentence_losses(model, states, [p.tokens.ids for p in passages]))

        layers = read_passages(model, passages, summarise, [i.edit for i in self.batch], finish)
        return [np.stack([t.cpu().numpy() for t in p]) for p in zip(*layers, strict=True)], losses


def mean_key(tree: str) -> str:
    """The key of the mean state of a tree's tokens."""
    return content_key("mean", MEAN_METHOD, tree)


def _tree_row(item: TreeItem, padded: NDArray[np.int64]) -> dict[str, object]:
    tokens, nodes = item.passage.tokens, item.passage.own
    heads = padded[:, : len(nodes)].astype("<u2")
    return {
        "tree": item.key,
        "shape": bytes_key(str(heads.shape).encode() + heads.tobytes()),
        "size": len(nodes),
        "unknown": tokens.unknown,
        "layers": len(heads),
        "token_ids": [tokens.ids[node] for node in nodes],
        "tokens": [tokens.labels[node] for node in nodes],
        "heads": list(heads),
    }
