"""The edited trees of a sweep's first sentences, stored ahead so that they show without a model."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...engine.work import Rows, Stage, Step
from ...keys import content_key
from ...models.host import ModelHost
from ...store import Store
from .analysis import SweepAnalysis
from .demonstration import Demonstration
from .results import Sweep


@dataclass(frozen=True)
class FirstEditedTrees:
    """For each pair of `sweep`, which must be complete."""

    sweep: SweepAnalysis
    sentences: int

    @property
    def key(self) -> str:
        return content_key("edited trees", self.sweep.key, self.sentences)

    def steps(self, store: Store) -> Iterator[Step]:
        yield self

    def record(self) -> Rows:
        return {}

    def plan(self, store: Store, host: ModelHost) -> list[Stage]:
        step = self.sweep.step(store)
        assert step
        stages = []
        for row in range(min(self.sentences, len(step.corpus))):
            for pair in step.pairs:
                demo = Demonstration.of(step, pair, step.corpus.take([row]))
                results = Sweep.read(demo.sweep, store)
                # The sweep leaves out a sentence that it cannot score.
                if results.complete and (trees := demo.edited_trees(results)):
                    stages += trees.plan(store, host)
        return stages
