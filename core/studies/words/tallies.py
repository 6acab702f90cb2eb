"""Each sentence's counts, from stored trees and links, and the measures that are made of them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...corpus.parses import Parse
from ...statistics import Estimate, Groups, Ratio, bootstrap_ratios
from ...words.counts import Floats, GoldHits, Pairs, edge_counts, gold_hits, parse_counts
from ...words.forest import NO_TREE, Forest, Indices
from ...words.links import Links
from ...words.measures import above_chance, agreement
from .pairing import TRANSLATION

BEYOND = "beyond_unrelated"  # `shared` less `unrelated`
_OWN = ("shared_edges", "counted_edges", "chance_shared_edges", "chance_counted_edges")
_UNRELATED = tuple(f"unrelated_{name}" for name in _OWN)


class Measure(NamedTuple):
    """`formula` of the sums of `counts`, over the sentences that have all of `needs`."""

    formula: Callable[..., Floats]
    counts: Sequence[str]
    needs: Sequence[str] = ()  # if not `counts`
    by_layer: bool = True


MEASURES = {
    "shared": Measure(above_chance, _OWN),
    "unrelated": Measure(above_chance, _UNRELATED),
    "agreement": Measure(agreement, _OWN[:2], _OWN),
    "chance": Measure(agreement, _OWN[2:]),
    "coverage": Measure(
        lambda n, a, b: 2 * n / (a + b), ("links", "words_a", "words_b"), (), False
    ),
    "gold_agreement": Measure(agreement, ("gold_shared_edges", "gold_counted_edges"), (), False),
    "uuas": Measure(np.divide, ("found_edges", "gold_edges")),
    "uuas_chain": Measure(np.divide, ("chain_found_edges", "gold_edges"), (), False),
    "uuas_chance": Measure(np.divide, ("chance_found_edges", "gold_edges")),
}


@dataclass(frozen=True, eq=False)
class Tally:
    """Counts by name for some `rows` of the corpus: each (rows, layers or 1), NaN where lacking."""

    rows: Indices
    counts: Mapping[str, Floats]

    def estimates(self, groups: Groups) -> Iterator[tuple[str, Estimate, int]]:
        """Each measure that can be had, with its number of sentences. All share their draws."""
        found = {}
        for name, measure in MEASURES.items():
            if self.counts.keys() >= {*(measure.needs or measure.counts)}:
                found[name] = int(self._usable(measure).sum())
        estimates = bootstrap_ratios({n: self.ratio(n) for n in found if found[n]}, groups)
        yield from ((name, estimate, found[name]) for name, estimate in estimates.items())
        if estimates.keys() >= {"shared", "unrelated"}:
            yield BEYOND, estimates["shared"].less(estimates["unrelated"]), found["shared"]

    def ratio(self, name: str) -> Ratio:
        """A measure's formula and counts. A sentence that it cannot use counts nothing."""
        usable = self._usable(measure := MEASURES[name])
        return measure.formula, [np.where(usable, self.counts[own], 0) for own in measure.counts]

    def _usable(self, measure: Measure) -> np.ndarray:
        return ~np.isnan(sum(self.counts[own][:, :1] for own in measure.needs or measure.counts))

    def columns(self, layers: int) -> dict[str, Any]:
        """A value for each row and layer. Means over donors are the only fractions."""
        shape = len(self.rows), layers
        return {
            name: pa.array(np.broadcast_to(counts, shape).ravel(), from_pandas=True).cast(
                pa.float64() if "chance" in name else pa.int32()
            )
            for name, counts in self.counts.items()
        }


@dataclass(frozen=True, eq=False)
class Language:
    """One language's stored word trees, and its parses."""

    forest: Forest
    places: Indices  # in `forest`, of each distinct sentence; `NO_TREE` until it is stored
    trees: Indices  # in `forest`, of each row of the corpus
    parses: Sequence[Parse | None]  # by row; empty if the language has none

    @classmethod
    def of(
        cls, heads: Sequence[np.ndarray | None], rows: Indices, parses: Sequence[Parse | None]
    ) -> Self:
        """`heads` has each distinct sentence's trees, and `rows` each row's sentence."""
        stored = np.array([*(own is not None for own in heads), False])
        places = np.where(stored, stored.cumsum() - 1, NO_TREE)
        trees = places[rows]
        parses = [p if t != NO_TREE else None for p, t in zip(parses, trees, strict=False)]
        forest = Forest.of([own for own in heads if own is not None])
        return cls(forest, places, trees, parses if any(parses) else ())

    def gold(self) -> Forest:
        """A parse for each row, which is empty where there is none."""
        return Forest.of_parses([parse.heads if parse else () for parse in self.parses])

    def gold_tally(self) -> Tally:
        hits, rows = self._hits()
        return Tally(rows, _gold_counts(hits, lambda found: hits.sentences.sums(found)[rows], rows))

    def relation_tally(self, layer: int) -> tuple[list[str], Tally]:
        """As `gold_tally` at one layer, with a column for each relation in place of the layers."""
        hits, rows = self._hits()
        labels = [r.partition(":")[0] for p in filter(None, self.parses) for r in p.relations]
        names, relations = np.unique(labels, return_inverse=True)
        sentences = np.repeat(np.arange(len(self.parses)), np.diff(hits.sentences.starts))

        def sums(found: np.ndarray) -> Floats:
            total = np.zeros((len(self.parses), len(names)))
            np.add.at(total, (sentences, relations), found[:, min(layer, found.shape[1] - 1)])
            return total[rows]

        return names.tolist(), Tally(rows, _gold_counts(hits, sums, rows))

    def _hits(self) -> tuple[GoldHits, Indices]:
        rows = np.flatnonzero([parse is not None for parse in self.parses])
        return gold_hits(self.gold(), self.forest, self.trees), rows


def _gold_counts(
    hits: GoldHits, sums: Callable[[np.ndarray], Floats], rows: Indices
) -> dict[str, Floats]:
    return {
        "gold_edges": sums(hits.edges),
        "found_edges": sums(hits.tree),
        "chain_found_edges": sums(hits.chain),
        "chance_found_edges": sums(hits.donors) / hits.donor_count[rows],
    }


@dataclass(frozen=True, eq=False)
class LinkedPairs:
    """Two languages' pairs of sentences whose trees and links are stored; translations first."""

    a: Language
    b: Language
    rows: Indices
    kinds: Indices
    pairs: Pairs

    @classmethod
    def of(cls, a: Language, b: Language, linked: pa.Table) -> Self:
        """`linked` is from `WordSteps.linked`."""
        trees = np.column_stack([a.places[linked["tree_a"]], b.places[linked["tree_b"]]])
        ready = (trees != NO_TREE).all(axis=1) & linked["linked_a"].is_valid().to_numpy(False)
        rows, kinds = linked["row"].to_numpy(), linked["kind"].to_numpy()
        ready &= np.isin(rows, rows[ready & (kinds == TRANSLATION)])
        linked = linked.filter(ready)
        starts = np.append(0, pc.list_value_length(linked["linked_a"]).to_numpy().cumsum())
        links = np.column_stack([pc.list_flatten(linked[f"linked_{s}"]).to_numpy() for s in "ab"])
        return cls(a, b, rows[ready], kinds[ready], Pairs(trees[ready], starts, links))

    @property
    def translations(self) -> Pairs:
        return self.pairs.part(0, int((self.kinds == TRANSLATION).sum()))

    def links(self) -> dict[int, Links]:
        """Of the translations, by row."""
        own = self.translations
        return dict(zip(self.rows.tolist(), np.split(own.links, own.starts[1:])[:-1], strict=False))

    def tally(self) -> Tally:
        own = self.translations
        rows = self.rows[: len(own.trees)]
        counts = {
            "words_a": self.a.forest.sizes[own.trees[:, :1]],
            "words_b": self.b.forest.sizes[own.trees[:, 1:]],
            "links": np.diff(own.starts)[:, None],
        }
        found = edge_counts(self.a.forest, self.b.forest, self.pairs)
        counts |= {name: each[: len(rows)] for name, each in zip(_OWN, found, strict=True)}
        usable = (self.kinds != TRANSLATION) & ~np.isnan(found.chance_edges[:, 0])
        if usable.any():
            places = np.searchsorted(rows, self.rows[usable])
            for name, each in zip(_UNRELATED, found, strict=True):
                counts[name] = np.full_like(each[: len(rows)], np.nan)
                counts[name][places] = 0
                np.add.at(counts[name], places, each[usable])  # both directions
        if self.a.parses and self.b.parses:
            counts |= self._gold_counts(rows)
        return Tally(rows, {name: np.asarray(each, float) for name, each in counts.items()})

    def _gold_counts(self, rows: Indices) -> dict[str, Floats]:
        golds, own = (self.a.gold(), self.b.gold()), self.translations
        parsed = (golds[0].sizes[rows] > 0) & (golds[1].sizes[rows] > 0)
        sizes = np.diff(own.starts)
        links = own.links[np.repeat(parsed, sizes)]
        pairs = Pairs(np.column_stack([rows] * 2), np.append(0, (sizes * parsed).cumsum()), links)
        counts = (np.where(parsed[:, None], each, np.nan) for each in parse_counts(*golds, pairs))
        return dict(zip(MEASURES["gold_agreement"].counts, counts, strict=True))
