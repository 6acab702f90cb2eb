"""What is done to the residual stream while one sentence is generated."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .axes import Vectors, unit


@dataclass(frozen=True, eq=False)
class Edit:
    """h <- h - alpha * (h . v) * u at each layer of `axes`, where v is that layer's axis.

    u is v, which is the thesis's ablation. With a `random_seed` it is a random direction instead,
    so the state moves as far, but not along the axis.
    """

    alpha: float
    axes: Mapping[int, Vectors]
    generated_only: bool = False
    random_seed: int | None = None

    def direction(self, layer: int) -> Vectors:
        if self.random_seed is None:
            return self.axes[layer]
        generator = np.random.default_rng([self.random_seed, layer])
        return unit(generator.standard_normal(len(self.axes[layer])))
