"""A comparison's steps: each model's trees, then the distances that need all of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar

from ...engine.work import Rows, Stage, Step, listing, model_label
from ...errors import CorpusError
from ...keys import content_key
from ...models.host import ModelHost
from ...models.identity import ModelRef
from ...store import Store
from ...store.structure import EQUAL_LENGTH, PAPER, UNRELATED, Pairing
from ..trees.distance_units import distance_units
from ..trees.step import TreeStep


@dataclass(frozen=True)
class CompareAnalysis:
    """Between the languages of `step` or, with `against`, between two models in each language."""

    kind: ClassVar[str] = "comparison"
    step: TreeStep
    against: ModelRef | None = None
    controls: bool = False

    @property
    def model(self) -> ModelRef:
        return self.step.model

    @cached_property
    def other(self) -> TreeStep | None:
        return replace(self.step, model=self.against) if self.against else None

    @property
    def structures(self) -> list[TreeStep]:
        return [self.step, self.other] if self.other else [self.step]

    @property
    def key(self) -> str:
        return content_key(self.kind, self.step.key, self.other and self.other.key, self.controls)

    @property
    def signature(self) -> str:
        parts = [self.step.signature]
        parts += [f"against:{model_label(self.against)}"] if self.against else []
        parts += [f"length-controls:{self.model.methods.controls}"] if self.controls else []
        return "|".join(parts)

    @property
    def size(self) -> int:
        """How many pairs of sentences it has."""
        return len(self.step.manifest) if self.against else self.step.corpus.pairs

    def __post_init__(self) -> None:
        corpus = self.step.corpus
        if len(corpus.languages) < 2 and not self.against:
            raise CorpusError(
                f"A comparison needs two or more languages, not only {corpus.languages[0]}."
            )
        if not self.size:
            needed = "any" if self.against else "two"
            raise CorpusError(
                f"None of the chosen sentences is there in {needed} of the chosen languages."
            )

    def pairing(self, view: str = PAPER) -> Pairing:
        against = self.other.manifest if self.other else None
        return Pairing(self.step.manifest, self.model.methods.distances, view, against)

    def steps(self, store: Store) -> Iterator[Step]:
        """The second model is loaded when the first is done with, in its place."""
        yield from self.structures
        if self.other or self.controls:
            yield self

    def plan(self, store: Store, host: ModelHost) -> list[Stage]:
        views = [PAPER] * bool(self.other) + [EQUAL_LENGTH, UNRELATED] * self.controls
        stages = []
        for pairing in map(self.pairing, views):
            if count := sum(pairing.unmeasured_counts(store).values()):
                name = "distances" if pairing.view == PAPER else "controls"
                stages.append(Stage(name, count, count, partial(distance_units, pairing, store)))
        return stages

    def record(self) -> Rows:
        own = {"against": self.against and self.against.name, "length_controls": self.controls}
        return listing(self, self.step.settings | own, {})
