"""Several sentences' trees, each set against the first."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import GlottoscopeError
from .distance import edit_mapping
from .sentence_trees import SentenceTrees


@dataclass(frozen=True, eq=False)
class Alignment:
    """A cheapest edit script from one sentence's trees to another's, layer by layer."""

    partners: NDArray[np.int32]  # (layers, tokens of the first): see `edit_mapping`
    ted: NDArray[np.int64]
    ted_normalized: NDArray[np.float64]


def common_layers(sentences: Sequence[SentenceTrees]) -> list[int]:
    layers = sorted(set.intersection(*(set(trees.layers) for trees in sentences)))
    if not layers:
        raise GlottoscopeError("These trees have no layer in common.")
    return layers


def align(a: SentenceTrees, b: SentenceTrees, layers: Sequence[int]) -> Alignment:
    partners = np.array([edit_mapping(a.at(layer), b.at(layer)) for layer in layers])
    ted = len(a.tokens) + len(b.tokens) - 2 * (partners >= 0).sum(axis=1)
    return Alignment(partners, ted, ted / max(len(a.tokens), len(b.tokens)))
