"""From counts that are summed over sentences to the measures."""

import numpy as np

from .counts import Floats


def agreement(shared: Floats, edges: Floats) -> Floats:
    """Twice the shared edges, over the counted edges of both trees."""
    return 2 * shared / edges


def above_chance(
    shared: Floats, edges: Floats, chance_shared: Floats, chance_edges: Floats
) -> Floats:
    """Agreement on a scale where 0 is chance, and 1 the same tree."""
    chance = agreement(chance_shared, chance_edges)
    return (agreement(shared, edges) - chance) / np.where(np.isclose(chance, 1), np.nan, 1 - chance)
