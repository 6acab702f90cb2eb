"""What is done to the residual stream while one sentence is generated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .axes import Vectors, unit


@dataclass(frozen=True, eq=False)
class Edit:
    """h <- h - alpha * (h . v) * u at each layer of `axes`, where v is that layer's axis.

    u is v, which is the thesis's ablation. A control moves the state along another u: a random
    one if it has a `random_seed`, or the layer's entry in `directions`.

    A control writes another text than the ablation, so h . v cannot tell it how far the ablation
    moved. Its `norms` do: at each position that predicts the answer it moves by exactly its
    layer's norm, and takes only the sign from h . v.
    """

    alpha: float
    axes: Mapping[int, Vectors]
    generated_only: bool = False
    random_seed: int | None = None
    directions: Mapping[int, Vectors] | None = None
    norms: Sequence[float] | None = None  # by layer, from 0

    @property
    def is_control(self) -> bool:
        return self.random_seed is not None or self.directions is not None

    def direction(self, layer: int) -> Vectors:
        if self.random_seed is None:
            return (self.directions or self.axes)[layer]
        generator = np.random.default_rng([self.random_seed, layer])
        return unit(generator.standard_normal(len(self.axes[layer])))
