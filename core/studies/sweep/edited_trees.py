"""The edited trees of a sweep's first sentences, stored ahead so that they show without a model."""

from dataclasses import dataclass

from ...engine.work import Stage
from ...models.host import ModelHost
from ...store import Store
from ..translation.step import TranslationStep
from .demonstration import Demonstration
from .results import Sweep


@dataclass(frozen=True)
class FirstEditedTrees:
    sweep: TranslationStep
    sentences: int

    def plan(self, store: Store, host: ModelHost) -> list[Stage]:
        sweep, stages = self.sweep, []
        for row in range(min(self.sentences, len(sweep.corpus))):
            for pair in sweep.edited:
                demo = Demonstration.of(sweep, pair, sweep.corpus.take([row]))
                results = Sweep.read(demo.sweep, store)
                # The sweep leaves out a sentence that it cannot score.
                if results.complete and (trees := demo.edited_trees(results)):
                    stages += trees.plan(store, host)
        return stages
