"""The edited trees of a sweep's first sentences, stored ahead so that they show without a model."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..keys import content_key
from ..models.host import ModelHost
from ..store import Store
from .demonstration import Demonstration
from .dose_response import Sweep
from .sweep_request import SweepRequest
from .work import Rows, Stage, Study


@dataclass(frozen=True)
class FirstEditedTrees:
    """For each pair of `sweep`, which must be complete."""

    sweep: SweepRequest
    sentences: int

    @property
    def key(self) -> str:
        return content_key("edited trees", self.sweep.key, self.sentences)

    def studies(self, store: Store) -> Iterator[Study]:
        yield self

    def record(self) -> Rows:
        return {}

    def plan(self, store: Store, host: ModelHost) -> list[Stage]:
        study = self.sweep.study(store)
        assert study
        stages = []
        for row in range(min(self.sentences, len(study.corpus))):
            for pair in study.pairs:
                demo = Demonstration.of(study, pair, study.corpus.take([row]))
                results = Sweep.read(demo.sweep, store)
                # The sweep leaves out a sentence that it cannot score.
                if results.complete and (trees := demo.edited_trees(results)):
                    stages += trees.plan(store, host)
        return stages
