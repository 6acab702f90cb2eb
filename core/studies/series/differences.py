"""One model's figures less another's, paired by sentence."""

import numpy as np
from numpy.typing import NDArray

from ...statistics import Estimate, Groups, Ratio, bootstrap_ratios
from ...structure.sentence_trees import matching_layers
from ..measures import Statistics


def paired_difference(own: Statistics, first: Statistics) -> Estimate | None:
    """For each of `first`'s layers, over the sentences that both have. None if there are none."""
    _, rows, first_rows = np.intersect1d(own.sentences, first.sentences, return_indices=True)
    if not len(rows):
        return None
    groups = Groups.of([None] * len(rows), np.take(first.groups.numbers, first_rows).tolist())
    ratios = {"own": _ratio(own, rows), "first": _ratio(first, first_rows)}
    found = bootstrap_ratios(ratios, Groups(groups.numbers, first.groups.unit))
    columns = _matched(own, first)
    mean, draws = found["own"].mean[columns], found["own"].resamples[:, columns]
    return Estimate.of_draws(mean, draws, first.groups.unit).less(found["first"])


def sentence_values(own: Statistics, first: Statistics, layer: int) -> dict[str, np.ndarray]:
    """Columns with both models' `value` for each sentence, at one of `first`'s layers."""
    numbers, rows, first_rows = np.intersect1d(own.sentences, first.sentences, return_indices=True)
    layer = min(layer, first.values.shape[1] - 1)
    values, before = own.values[rows, _matched(own, first)[layer]], first.values[first_rows, layer]
    usable = np.isfinite(values) & np.isfinite(before)
    return {"sentence": numbers[usable], "value": values[usable], "first_value": before[usable]}


def _matched(own: Statistics, first: Statistics) -> list[int]:
    layers = first.values.shape[1]
    return matching_layers(layers, own.values.shape[1]) if layers > 1 else [0]


def _ratio(statistics: Statistics, rows: NDArray[np.intp]) -> Ratio:
    values = statistics.values
    formula, arguments = statistics.ratio or (np.divide, [values, np.ones((len(values), 1))])
    return formula, [argument[rows] for argument in arguments]
