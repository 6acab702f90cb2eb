"""What the trees' forward pass also gives: losses, and the similarity of mean states."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...engine.work import Rows, Stage, StaysHere, within
from ...methods import Methods
from ...models.host import ModelHost
from ...store import Store
from ...store.metrics import sentence_measures, similarities
from ...store.schema import SIMILARITIES
from ...structure.similarity import cosine_and_l2
from ..trees.step import TreeStep
from ..trees.units import mean_key
from .alignment import AlignmentStep

_PAIRS_PER_UNIT = 128


@dataclass(frozen=True)
class SimilarityUnit(StaysHere):
    model: ClassVar[None] = None
    means: Mapping[str, NDArray[np.float32]]  # by tree, each (layers, hidden)
    pairs: Sequence[tuple[str, str]]

    @property
    def items(self) -> int:
        return len(self.pairs)

    cost = items

    def run(self, host: ModelHost) -> Rows:
        rows = [
            {"tree_a": a, "tree_b": b, "method": Methods.means}
            | dict(zip(("cosine", "l2"), cosine_and_l2(self.means[a], self.means[b]), strict=True))
            for a, b in self.pairs
        ]
        return {SIMILARITIES: pa.Table.from_pylist(rows)}


@dataclass(frozen=True)
class PassStep:
    """One pass for each sentence that lacks its trees or anything else that is wanted of it."""

    structure: TreeStep
    means: bool
    losses: bool
    alignment: AlignmentStep | None = None  # which needs mean states too

    def measures(self, store: Store) -> pa.Table:
        return sentence_measures(
            store, self.structure.manifest, self.structure.model.methods.losses
        )

    def similarities(self, store: Store) -> pa.Table:
        return similarities(
            store,
            self.structure.manifest[: None if self.means else 0],
            self.structure.model.methods.means,
        )

    def plan(self, store: Store, host: ModelHost) -> list[Stage]:
        lacking = pc.field("size").is_null() | (~pc.field("stored") & pc.scalar(self.losses))
        wanted = set(self.measures(store).filter(lacking)["tree"].to_pylist())
        pairs = self.similarities(store).filter(pc.field("cosine").is_null())
        needed = _trees(pairs)
        if self.alignment:
            needed += self.alignment.needed_trees(self.alignment.missing(store))
        paired = {mean_key(tree, self.structure.model.methods): tree for tree in needed}
        wanted |= {paired[key] for key in store.states.missing(paired)}
        stages = []
        extras = {"means": self.means or bool(self.alignment), "losses": self.losses}
        for window, passes in self.structure.passes(wanted, host, **extras):
            stages += passes
            if len(rows := within(pairs, window)):
                units = partial(_similarity_units, rows, store)
                stages.append(Stage("similarities", len(rows), len(rows), units))
        return stages


def _trees(pairs: pa.Table) -> list[str]:
    return list({*pairs["tree_a"].to_pylist(), *pairs["tree_b"].to_pylist()})


def _similarity_units(pairs: pa.Table, store: Store) -> Iterator[SimilarityUnit]:
    for start in range(0, len(pairs), _PAIRS_PER_UNIT):
        rows = pairs.slice(start, _PAIRS_PER_UNIT)
        trees = _trees(rows)
        means = dict(
            zip(
                trees, store.states.read([mean_key(tree, Methods()) for tree in trees]), strict=True
            )
        )
        sides = rows["tree_a"].to_pylist(), rows["tree_b"].to_pylist()
        yield SimilarityUnit(means, list(zip(*sides, strict=True)))
