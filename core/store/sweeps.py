"""Queries for translations and their scores.

A sweep's manifest is the product of its `sources` and the `conditions` of their target.
"""

from collections.abc import Iterable
from typing import Literal

import pyarrow as pa

from .store import Store

# `output` is null until it is generated, and so on.
_ITEMS = """
    WITH items AS (
        SELECT * FROM sources JOIN conditions USING (target)
        LEFT JOIN generations USING (prompt, edit)
        LEFT JOIN scores USING (scoring, output)
        LEFT JOIN inspections USING (inspection, output)
    )
"""
_LACKS = {"scoring": "scoring IS NOT NULL AND score IS NULL", "inspection": "empty IS NULL"}


def missing_counts(store: Store, sources: pa.Table, conditions: pa.Table) -> pa.Table:
    """For each sentence, how many `translations`, `scores` and `inspections` it lacks."""
    return store.query(
        f"""{_ITEMS}, distinct_items AS (SELECT DISTINCT ON (sentence, target, edit) * FROM items)
        SELECT sentence, count(*) FILTER (output IS NULL) AS translations,
            count(*) FILTER ({_LACKS["scoring"]}) AS scores,
            count(*) FILTER ({_LACKS["inspection"]}) AS inspections
        FROM distinct_items GROUP BY sentence""",
        sources=sources,
        conditions=conditions,
    )


def missing_generations(store: Store, sources: pa.Table, conditions: pa.Table) -> pa.Table:
    return store.query(
        f"""{_ITEMS} SELECT prompt, edit, target, source FROM items WHERE output IS NULL
        GROUP BY ALL ORDER BY min(sentence), target, min(position)""",
        sources=sources,
        conditions=conditions,
    )


def layer_norms(store: Store, sources: pa.Table, edits: Iterable[str]) -> pa.Table:
    """The norm that each of `edits` removed at each layer, for each of the sources' prompts."""
    return store.query(
        """SELECT prompt, edit, layer_norms FROM generations
        SEMI JOIN sources USING (prompt) SEMI JOIN edits USING (edit)""",
        sources=sources,
        edits=pa.table({"edit": pa.array(list(edits), pa.string())}),
    )


def outputs_without(
    store: Store, sources: pa.Table, conditions: pa.Table, key: Literal["scoring", "inspection"]
) -> pa.Table:
    """The distinct outputs that lack that result, each with the number of `items` it serves."""
    return store.query(
        f"""{_ITEMS} SELECT {key}, output, target, source, reference,
            count(DISTINCT (sentence, edit)) AS items
        FROM items WHERE output IS NOT NULL AND {_LACKS[key]} GROUP BY ALL ORDER BY ALL""",
        sources=sources,
        conditions=conditions,
    )


def finished_rows(store: Store, sources: pa.Table, conditions: pa.Table) -> pa.Table:
    """The rows of each sentence and target that is done under all of its conditions."""
    return store.query(
        f"""{_ITEMS} SELECT sentence, target, axis, alpha, output, output_language, score,
            score - max(score) FILTER (alpha = 0) OVER translated AS delta,
            control, norm_removed, share_removed, empty, copied, repetitive, cut_off,
            coalesce(unanswered, false) AS unanswered, source, reference, document, statistics
        FROM items WINDOW translated AS (PARTITION BY sentence, target)
        QUALIFY NOT bool_or(({_LACKS["scoring"]}) OR {_LACKS["inspection"]}) OVER translated
        ORDER BY sentence, position""",
        sources=sources,
        conditions=conditions,
    )
