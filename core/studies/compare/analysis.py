"""Tree edit distances between languages, or between two models."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ...engine.work import Step
from ...keys import content_key
from ...models.identity import ModelRef
from ...models.series import short_names
from ...store import Store
from ...store.claims import Claim
from ...store.schema import DISTANCES
from ...store.structure import PAPER, REVERSED
from ..analysis import Sources
from ..measures import Measure
from ..parallel import ParallelAnalysis, tree_claims
from .measures import measures
from .model_results import ModelComparison
from .printout import printout
from .results import Comparison
from .settings import CompareSettings
from .step import ComparisonStep

if TYPE_CHECKING:
    from ...figures.blocks import Block
    from ...figures.figure import Figure
    from ...figures.table import Table


class CompareAnalysis(ParallelAnalysis[CompareSettings, Comparison]):
    def __init__(self, settings: CompareSettings, sources: Sources) -> None:
        super().__init__(settings, sources)
        self.trees = replace(self.trees, unit=settings.unit)
        name = settings.against
        other = None if name is None else sources.model("against", name, settings.dtype)
        if other and other.label == self.model.label and other != self.model:
            own, others = short_names([settings.model, str(name)])
            own = self.model.alias or own  # a series has chosen it
            others += " (2)" * (others == own)
            self.model, other = replace(self.model, alias=own), replace(other, alias=others)
            self.trees = replace(self.trees, model=self.model)
        self.step = ComparisonStep(self.trees, other, settings.controls)
        if not self.outdated:  # format 2 also listed trees with nothing to compare
            self.step.refuse_empty()

    @property
    def key(self) -> str:
        return self.step.key

    @cached_property
    def run_key(self) -> str | None:
        """The same figures, but with other columns in its rows."""
        key = super().run_key
        return key and content_key(key, self.settings.controls)

    @property
    def models(self) -> dict[str, ModelRef]:
        return super().models | ({"against": self.step.against} if self.step.against else {})

    def steps(self, store: Store) -> Iterator[Step]:
        return self.step.steps(store)

    def claims(self, store: Store) -> Iterable[Claim]:
        for trees in self.step.structures:
            yield from tree_claims(trees, store)
        for view in [PAPER] * bool(self.step.against) + self.step.control_views:
            # Method 1 measured the controls only on request, and in one direction.
            asked = view == PAPER or (self.settings.controls and view != REVERSED)
            needed = asked or self.model.methods.controls > 1
            yield Claim(DISTANCES, self.step.pairing(view).keys(store), needed)

    def signature(self, store: Store) -> str:
        return self.step.signature

    def results(self, store: Store) -> Comparison | None:
        found = (ModelComparison if self.step.against else Comparison).read(self.step, store)
        return found if found.layers or not self.step.size else None

    def warnings(self, results: Comparison, store: Store) -> list[str]:
        return [note for trees in self.step.structures for note in trees.notes(store)]

    def measures(self, results: Comparison) -> dict[str, Measure]:
        return measures(results)

    def printout(self, results: Comparison) -> str:
        return printout(results, self.settings.layer)

    def outputs(self, results: Comparison) -> Mapping[str, Callable[[], pa.Table | bytes]]:
        def summary() -> pa.Table:
            rows = results.controls() if self.settings.controls else results.summary()
            if isinstance(results, ModelComparison):
                return _with_agreement(rows, results.agreement())
            return rows

        return {"out": results.rows, "summary": summary}

    def described(self, store: Store) -> Iterable[str]:
        from .paragraph import described

        return described(self.step)

    def blocks(self, results: Comparison, store: Store, sentences: int) -> Iterable["Block"]:
        from ..trees.figures import tree_block
        from .report import language_blocks, model_blocks

        if isinstance(results, ModelComparison):
            yield from model_blocks(results, len(self.trees.corpus), self.shown_layer)
        elif results.layers:
            yield from language_blocks(results, len(self.trees.corpus), self.shown_layer)
        yield tree_block(self.step.structures, store, sentences)

    def tables(self, results: Comparison) -> list["Table"]:
        from .tables import distance_tables

        return distance_tables(results) if results.layers else []

    def headline(self, page: str, store: Store) -> "Figure | None":
        from .figures import ModelFigures, middle_heatmap

        if page == "Languages":
            return middle_heatmap(self.trees, store)
        if page == "Models" and isinstance(found := self.results(store), ModelComparison):
            return replace(ModelFigures(found).between(found.landmarks["middle"]), about="")
        return super().headline(page, store)


def _with_agreement(summary: pa.Table, agreement: pa.Table) -> pa.Table:
    """It is empty where the models' tokens differ, and in the rows of a length control."""
    found = {(row["language_a"], row["layer"]): row for row in agreement.to_pylist()}
    rows: list[dict[str, Any]] = [
        found.get((row["language_a"], row["layer"]), {})
        if row.get("view", "paper") == "paper"
        else {}
        for row in summary.to_pylist()
    ]
    for name in ("mean", "low", "high", "sentences"):
        kind = pa.int64() if name == "sentences" else pa.float64()
        title = "edge_agreement" if name == "mean" else f"edge_agreement_{name}"
        summary = summary.append_column(title, pa.array([row.get(name) for row in rows], kind))
    return summary
