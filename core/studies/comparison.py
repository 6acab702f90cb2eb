"""The distances of a structure study, and the tables that are made of them."""

import math
import os
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..corpus import Corpus
from ..errors import CorpusError, GlottoscopeError
from ..statistics import RESAMPLES, SEED, Groups, bootstrap_mean
from ..store import Store
from ..store.export import signed_table, with_signature, write_rows
from ..store.store import query_tables
from ..store.structure import stored_distances
from .structure import StructureStudy
from .tree_units import DISTANCE_METHOD

_ROWS = """
    SELECT *, ted / greatest(tokens_a, tokens_b) AS ted_normalized FROM (
        SELECT sentence, language_a, language_b, unnest(range(len(ted)))::INTEGER AS layer,
            tokens_a, tokens_b, unnest(ted)::INTEGER AS ted
        FROM distances
    )
"""


def pair_count(corpus: Corpus) -> int:
    """How many pairs of translations `corpus` has. Refuses one with none."""
    if len(corpus.languages) < 2:
        raise CorpusError(
            f"A comparison needs two or more languages, not only {corpus.languages[0]}."
        )
    rows = zip(*corpus.texts.values(), strict=True)
    count = sum(math.comb(len(row) - row.count(None), 2) for row in rows)
    if not count:
        raise CorpusError("None of the chosen sentences is there in two of the chosen languages.")
    return count


@dataclass(frozen=True, eq=False)
class Comparison:
    """Tree edit distances between languages, as far as they are stored."""

    _study: StructureStudy
    _distances: pa.Table  # a row for each sentence and pair, with all layers in `ted`

    @classmethod
    def read(cls, study: StructureStudy, store: Store) -> Self:
        return cls(study, stored_distances(store, study.manifest, DISTANCE_METHOD))

    @property
    def languages(self) -> tuple[str, ...]:
        return self._study.corpus.languages

    @property
    def layers(self) -> range:
        """From 0 to the number of blocks; empty while nothing is stored."""
        return range(len(self._distances["ted"][0]) if len(self._distances) else 0)

    @property
    def landmarks(self) -> dict[str, int]:
        """The low, middle and high layer: a quarter, half and three quarters of the way up."""
        names = ("low", "middle", "high")
        return {name: math.ceil(self.layers[-1] * n / 4) for n, name in enumerate(names, 1)}

    @cached_property
    def complete(self) -> bool:
        return len(self._distances) == pair_count(self._study.corpus)

    @property
    def sentences(self) -> int:
        """How many sentences have a distance."""
        return pc.count_distinct(self._distances["sentence"]).as_py()

    @property
    def signature(self) -> str:
        partial = "" if self.complete else f"|partial:{self.sentences}"
        return f"{self._study.signature}|bootstrap:{RESAMPLES},seed={SEED}{partial}"

    def rows(self) -> pa.Table:
        """A row for each sentence, pair of languages and layer."""
        return with_signature(query_tables(_ROWS, distances=self._distances), self.signature)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write `rows()` as .csv, .parquet or .jsonl."""
        write_rows(self.rows(), Path(path))

    def means(self) -> pa.Table:
        """The mean normalised distance of each pair at each layer, without intervals."""
        return query_tables(
            f"""SELECT language_a, language_b, layer, count(*) AS sentences,
                avg(ted_normalized) AS mean, avg(tokens_a) AS tokens_a, avg(tokens_b) AS tokens_b
            FROM ({_ROWS}) GROUP BY ALL ORDER BY ALL""",
            distances=self._distances,
        )

    def summary(self, pivot: str | None = None) -> pa.Table:
        """The mean of each pair at each layer with its 95% interval, from `low` to `high`.

        With a `pivot`, only that language's pairs, with it as `language_a`.
        """
        pairs = list(combinations(self.languages, 2))
        if pivot is not None:
            pivot = self._study.corpus.match(pivot)
            pairs = [(pivot, other) for other in self.languages if other != pivot]
        tables = {pair: rows for pair in pairs if len(rows := self._pair(*pair))}
        # Pairs over the same sentences share their draws, so make those once.
        alike = defaultdict(list)
        for pair, rows in tables.items():
            alike[Groups.of(rows["document"].to_pylist(), rows["texts"].to_pylist())].append(pair)

        found = {}
        for groups, group in alike.items():
            estimate = bootstrap_mean(np.hstack([_normalised(tables[p]) for p in group]), groups)
            for number, (a, b) in enumerate(group):
                found[a, b] = [
                    {"language_a": a, "language_b": b, "layer": layer, "sentences": len(groups)}
                    | estimate.columns("mean", number * len(self.layers) + layer)
                    | {"resampled": estimate.resampled}
                    for layer in self.layers
                ]
        rows = [row for pair in tables for row in found[pair]]
        return signed_table(rows, self.signature)

    def pair_sentences(self, a: str, b: str, layer: int) -> pa.Table:
        """One pair's sentences at one layer, the most distant first."""
        self.check_layer(layer)
        return query_tables(
            """SELECT sentence, ted[$layer + 1] AS ted,
                ted[$layer + 1] / greatest(tokens_a, tokens_b) AS ted_normalized,
                if(language_a = $a, tokens_a, tokens_b) AS tokens_a,
                if(language_a = $a, tokens_b, tokens_a) AS tokens_b,
                a.text AS text_a, b.text AS text_b
            FROM distances
            JOIN (SELECT sentence, text FROM manifest WHERE language = $a) a USING (sentence)
            JOIN (SELECT sentence, text FROM manifest WHERE language = $b) b USING (sentence)
            ORDER BY ted_normalized DESC, sentence""",
            {"a": a, "b": b, "layer": layer},
            distances=self._pair(a, b),
            manifest=self._study.manifest,
        )

    def check_layer(self, layer: int) -> None:
        if layer not in self.layers:
            raise GlottoscopeError(
                f"There is no layer {layer}: {self._study.model.label} has layers 0 to "
                f"{self.layers[-1]}."
            )

    def _pair(self, a: str, b: str) -> pa.Table:
        first, second = sorted((a, b), key=self.languages.index)
        rows = self._distances
        return rows.filter(
            pc.and_(pc.equal(rows["language_a"], first), pc.equal(rows["language_b"], second))
        )


def _normalised(rows: pa.Table) -> np.ndarray:
    """Distances (sentences, layers), divided by the larger tree's size."""
    larger = np.maximum(rows["tokens_a"].to_numpy(), rows["tokens_b"].to_numpy())
    return pc.list_flatten(rows["ted"]).to_numpy().reshape(len(rows), -1) / larger[:, None]
