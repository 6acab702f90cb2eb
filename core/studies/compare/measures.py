"""What a series compares of tree distances."""

from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from ...store.structure import EQUAL_LENGTH, PAPER, UNRELATED
from ..measures import Measure, Pair, Statistics
from .model_results import ModelComparison
from .pair_rows import groups, normalised, of_pair, same_heads
from .results import Comparison


def measures(comparison: Comparison) -> dict[str, Measure]:
    def summary(view: str, pivot: str | None) -> pa.Table:
        if view == PAPER:
            return _valued(comparison.summary(pivot))
        rows = comparison.controls(pivot, both_ways=True)
        return _valued(rows.filter(pc.field("view") == view) if len(rows) else rows)

    def statistics(view: str, pair: Pair) -> Statistics:
        rows = of_pair(comparison._view(view), *pair)
        return Statistics(rows["sentence"].to_numpy(), groups(rows), normalised(rows))

    def measure(title: str, view: str) -> Measure:
        return Measure(title, partial(summary, view), partial(statistics, view))

    found = {"distance": measure("Tree distance", PAPER)}
    if comparison.has_controls:
        found["distance"] = found["distance"]._replace(control=partial(summary, UNRELATED))
        cut = measure("Tree distance at equal length", EQUAL_LENGTH)
        found[EQUAL_LENGTH] = cut._replace(printed=False)
    if isinstance(comparison, ModelComparison):

        def agreement(pair: Pair) -> Statistics:
            rows = of_pair(comparison._cut_alike, *pair)
            return Statistics(rows["sentence"].to_numpy(), groups(rows), same_heads(rows))

        same = Measure("Edge agreement", lambda _: _valued(comparison.agreement()), agreement)
        # Each of its pairs is one language, so a pivot would hide the others.
        found = {name: _of_all(own) for name, own in found.items()} | {"edge_agreement": same}
    return found


def _of_all(measure: Measure) -> Measure:
    summary, control = measure.summary, measure.control
    return measure._replace(
        summary=lambda _: summary(None), control=(lambda _: control(None)) if control else None
    )


def _valued(rows: pa.Table) -> pa.Table:
    return rows.rename_columns({"mean": "value"}) if len(rows) else rows
