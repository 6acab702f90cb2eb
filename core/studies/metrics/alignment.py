"""The metrics that need all of two languages' mean states at once.

They are retrieval, CKA, and cosine's control of unrelated sentences.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import combinations
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...engine.work import Rows, Stage, StaysHere
from ...keys import content_key
from ...models.host import ModelHost
from ...statistics import Groups, bootstrap_mean
from ...store import Store
from ...store.schema import ALIGNMENTS
from ...store.store import query_tables
from ...store.structure import layer_count
from ...structure.sentence_alignment import (
    linear_cka,
    retrieval_chance,
    retrieved,
    unrelated_cosines,
)
from ..trees.step import TreeStep
from ..trees.units import mean_key

Pair = tuple[str, str]
Wanted = tuple[str, Pair, int]  # a metric, two languages and a layer
UNRELATED = "unrelated"
_METHODS = {UNRELATED: unrelated_cosines, "retrieval": retrieved, "cka": linear_cka}
_NO_CKA = "It takes four sentences whose states differ."
_SENTENCES = pa.schema(
    {"sentence": pa.int32(), "document": pa.string()}
    | {f"{name}_{side}": pa.string() for name in ("language", "text", "tree") for side in "ab"}
)
_BYTES_AT_ONCE = 2**27


@dataclass(frozen=True)
class AlignmentUnit(StaysHere):
    """One pair of languages at one layer."""

    model: ClassVar[None] = None
    sides: Sequence[NDArray[np.float32]]  # each (sentences, hidden)
    metrics: Mapping[str, str]  # by key

    @property
    def items(self) -> int:
        return len(self.metrics)

    cost = items

    def run(self, host: ModelHost) -> Rows:
        values = [np.array(_METHODS[name](*self.sides), float) for name in self.metrics.values()]
        return {ALIGNMENTS: pa.table({"alignment": list(self.metrics), "values": values})}


@dataclass(frozen=True)
class AlignmentStep:
    """It follows the `PassStep` that has stored the mean states."""

    trees: TreeStep
    metrics: Sequence[str]

    @cached_property
    def sentences(self) -> dict[Pair, pa.Table]:
        """For each pair that has two or more, its sentences with both texts and trees.

        Only a text's first sentence counts, as a repeat would tie with it.
        """
        rows = self.trees.manifest.drop_columns("position").to_pandas()
        languages = {tag: rows[rows["language"] == tag] for tag in self.trees.corpus.languages}
        found = {}
        for a, b in combinations(languages, 2):
            both = languages[a].merge(
                languages[b], on=["sentence", "document"], suffixes=("_a", "_b")
            )
            both = both[~both.duplicated("text_a") & ~both.duplicated("text_b")]
            if len(both) > 1:
                found[a, b] = pa.Table.from_pandas(both, _SENTENCES, preserve_index=False)
        return found

    def keys(self, store: Store) -> dict[str, Wanted]:
        """Until a tree is stored, the layers are not known, and only layer 0 is named."""
        methods, layers = self.trees.model.methods, layer_count(store, self.trees.manifest) or 1
        return {
            content_key(metric, methods.alignment, methods.means, layer, trees): (
                metric,
                pair,
                layer,
            )
            for pair, trees in self._digests.items()
            for metric in self.metrics
            for layer in range(layers)
        }

    def missing(self, store: Store) -> dict[str, Wanted]:
        keys = self.keys(store)
        return {key: keys[key] for key in sorted(store.missing(ALIGNMENTS, keys))}

    def needed_trees(self, wanted: Mapping[str, Wanted]) -> list[str]:
        pairs = {pair for _, pair, _ in wanted.values()}
        return list({tree for pair in pairs for side in self._sides(pair) for tree in side})

    def read(self, store: Store) -> "Alignment":
        keys = self.keys(store)
        layers: dict[tuple[str, Pair], list[Any]] = {}
        rows = store.rows(ALIGNMENTS, keys)
        values = dict(zip(rows["alignment"].to_pylist(), rows["values"].to_numpy(), strict=True))
        for key, (metric, pair, _) in keys.items():
            layers.setdefault((metric, pair), []).append(values.get(key))
        whole = {name: own for name, own in layers.items() if all(v is not None for v in own)}
        found = {name: np.column_stack(own) for name, own in whole.items()}
        return Alignment(self.sentences, found, len(whole) == len(layers))

    def plan(self, store: Store, host: ModelHost) -> list[Stage]:
        count = len(wanted := self.missing(store))
        return [Stage("alignment", count, count, partial(self._units, wanted, store))] * bool(count)

    @cached_property
    def _digests(self) -> dict[Pair, str]:
        """The metrics are the same whichever language comes first."""
        return {pair: content_key(sorted(self._sides(pair))) for pair in self.sentences}

    def _sides(self, pair: Pair) -> list[list[str]]:
        return [self.sentences[pair][name].to_pylist() for name in ("tree_a", "tree_b")]

    def _units(self, wanted: Mapping[str, Wanted], store: Store) -> Iterator[AlignmentUnit]:
        """The states are read a few layers at a time, so that they fit in memory."""
        trees, methods = self.needed_trees(wanted), self.trees.model.methods
        keys, places = [mean_key(t, methods) for t in trees], {t: n for n, t in enumerate(trees)}
        jobs: dict[tuple[int, Pair], dict[str, str]] = {}
        for key, (metric, pair, layer) in wanted.items():
            jobs.setdefault((layer, pair), {})[key] = metric
        step = max(1, _BYTES_AT_ONCE // (len(keys) * store.states.read(keys[:1], 0).nbytes))
        first = -step
        for (layer, pair), metrics in sorted(jobs.items()):
            if layer >= first + step:
                first, states = layer, store.states.read(keys, slice(layer, layer + step))
            rows = ([places[tree] for tree in side] for side in self._sides(pair))
            yield AlignmentUnit([states[own, layer - first] for own in rows], metrics)


@dataclass(frozen=True, eq=False)
class Alignment:
    """What an `AlignmentStep` has stored. A pair may be given in either order."""

    _sentences: Mapping[Pair, pa.Table] = field(default_factory=dict)
    _values: Mapping[tuple[str, Pair], NDArray[np.float64]] = field(default_factory=dict)
    complete: bool = True

    def retrieved(self) -> pa.Table:
        """A row for each sentence and pair, with 1 or 0 for each layer in `values`."""
        parts = [
            self._sentences[pair].append_column("values", [list(values)])
            for (metric, pair), values in self._values.items()
            if metric == "retrieval"
        ]
        sql = """SELECT sentence, document, language_a, language_b, hash(tree_a, tree_b) AS texts,
            text_a, text_b, values FROM found"""
        return query_tables(sql, found=pa.concat_tables(parts)) if parts else pa.table({})

    def controls(self, metric: str, pair: Pair) -> list[dict[str, Any]]:
        """For each layer, the columns of what a metric is set against. Empty if there are none."""
        found = self._find(UNRELATED if metric == "cosine" else metric, pair)
        if found is None:
            return []
        values, rows = found
        if metric == "retrieval":
            return [{"chance": retrieval_chance(len(rows))}] * values.shape[1]
        groups = Groups.of(rows["document"].to_pylist(), range(len(rows)))
        estimate = bootstrap_mean(values, groups)
        names = UNRELATED, f"{UNRELATED}_low", f"{UNRELATED}_high"
        layers = (estimate.columns(UNRELATED, layer) for layer in range(values.shape[1]))
        return [dict(zip(names, own.values(), strict=True)) for own in layers]

    def cka(self, pair: Pair) -> Iterator[dict[str, Any]]:
        """For each layer its columns, with an interval of 1.96 standard errors to either side."""
        if (found := self._find("cka", pair)) is None:
            return
        for layer, (value, error) in enumerate(found[0].T):
            ends = {"value": value, "low": value - 1.96 * error, "high": value + 1.96 * error}
            yield (
                {name: None if np.isnan(own) else min(own, 1.0) for name, own in ends.items()}
                | {"layer": layer, "sentences": len(found[1]), "resampled": "sentences"}
                | {"chance": 0.0, "note": _NO_CKA if np.isnan(value) else None}
            )

    def _find(self, metric: str, pair: Pair) -> tuple[NDArray[np.float64], pa.Table] | None:
        pair = pair if pair in self._sentences else pair[::-1]
        values = self._values.get((metric, pair))
        return None if values is None else (values, self._sentences[pair])
