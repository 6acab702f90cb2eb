"""The mean states of a corpus's sentences, which the pass for their trees can keep."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...engine.work import Stage, Step
from ...keys import content_key
from ...models.host import ModelHost
from ...store import Store
from .step import TreeStep
from .units import mean_key


@dataclass(frozen=True)
class MeansStep:
    trees: TreeStep  # of tokens

    @property
    def key(self) -> str:
        return content_key("means", self.trees.key)

    def steps(self, store: Store) -> Iterator[Step]:
        yield self

    def plan(self, store: Store, host: ModelHost) -> list[Stage]:
        trees = dict(zip(self._keys, self.trees.manifest["tree"].to_pylist(), strict=True))
        wanted = {trees[key] for key in store.states.missing(trees)}
        return [own for _, stages in self.trees.passes(wanted, host, means=True) for own in stages]

    def read(self, store: Store) -> dict[str, NDArray[np.float32]]:
        """By language, (sentences, layers, hidden). A sentence that a language lacks is NaN."""
        corpus, manifest, keys = self.trees.corpus, self.trees.manifest, self._keys
        shape = len(corpus), *store.states.read(keys[:1]).shape[1:]
        found = {tag: np.full(shape, np.nan, np.float32) for tag in corpus.languages}
        rows = {sentence: row for row, sentence in enumerate(corpus.sentences)}
        for key, own in zip(
            keys, manifest.select(["sentence", "language"]).to_pylist(), strict=True
        ):
            [found[own["language"]][rows[own["sentence"]]]] = store.states.read([key])
        return found

    @property
    def _keys(self) -> list[str]:
        methods = self.trees.model.methods
        return [mean_key(tree, methods) for tree in self.trees.manifest["tree"].to_pylist()]
