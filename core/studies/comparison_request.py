"""A comparison's studies: each model's trees, then the distances that need all of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar

from ..errors import CorpusError
from ..keys import content_key
from ..models.host import ModelHost
from ..models.identity import ModelRef
from ..store import Store
from ..store.structure import EQUAL_LENGTH, PAPER, UNRELATED, Pairing
from .distance_units import DISTANCE_METHOD, distance_units
from .structure import StructureStudy
from .work import Rows, Stage, Study, listing, model_label

CONTROL_METHOD = 1  # for the signature: raise it when a control's definition changes


@dataclass(frozen=True)
class ComparisonRequest:
    """Between the languages of `study` or, with `against`, between two models in each language."""

    kind: ClassVar[str] = "comparison"
    study: StructureStudy
    against: ModelRef | None = None
    controls: bool = False

    @property
    def model(self) -> ModelRef:
        return self.study.model

    @cached_property
    def other(self) -> StructureStudy | None:
        return replace(self.study, model=self.against) if self.against else None

    @property
    def structures(self) -> list[StructureStudy]:
        return [self.study, self.other] if self.other else [self.study]

    @property
    def key(self) -> str:
        return content_key(self.kind, self.study.key, self.other and self.other.key, self.controls)

    @property
    def signature(self) -> str:
        parts = [self.study.signature]
        parts += [f"against:{model_label(self.against)}"] if self.against else []
        parts += [f"length-controls:{CONTROL_METHOD}"] if self.controls else []
        return "|".join(parts)

    @property
    def size(self) -> int:
        """How many pairs of sentences it has."""
        return len(self.study.manifest) if self.against else self.study.corpus.pairs

    def __post_init__(self) -> None:
        corpus = self.study.corpus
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
        return Pairing(self.study.manifest, DISTANCE_METHOD, view, against)

    def studies(self, store: Store) -> Iterator[Study]:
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
        return listing(self, self.study.settings | own, {})
