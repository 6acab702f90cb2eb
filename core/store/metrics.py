"""Queries for token counts, losses, similarities and translations into English.

A `manifest` has the key of the `tree` of each sentence and language.
"""

import pyarrow as pa

from .store import Store


def sentence_measures(store: Store, manifest: pa.Table, method: int) -> pa.Table:
    """The manifest with each tree's `size` and `loss`, and whether that loss is `stored`."""
    return store.query(
        """SELECT manifest.*, size, loss, method IS NOT NULL AS stored
        FROM manifest LEFT JOIN trees USING (tree)
        LEFT JOIN (SELECT * FROM losses WHERE method = $method) USING (tree)
        ORDER BY sentence, position""",
        {"method": method},
        manifest=manifest,
    )


def similarities(store: Store, manifest: pa.Table, method: int) -> pa.Table:
    """A row for each sentence and pair of languages. `cosine` and `l2` are null until stored."""
    return store.query(
        """WITH pairs AS (
            SELECT a.sentence, a.document, hash(a.tree, b.tree) AS texts,
                a.language AS language_a, b.language AS language_b,
                a.text AS text_a, b.text AS text_b, a.position AS first, b.position AS second,
                least(a.tree, b.tree) AS tree_a, greatest(a.tree, b.tree) AS tree_b
            FROM manifest a JOIN manifest b ON a.sentence = b.sentence AND a.position < b.position
        )
        SELECT * EXCLUDE (first, second, method) FROM pairs
        LEFT JOIN (SELECT * FROM similarities WHERE method = $method) USING (tree_a, tree_b)
        ORDER BY sentence, first, second""",
        {"method": method},
        manifest=manifest,
    )


def with_generations(store: Store, sources: pa.Table, edit: str) -> pa.Table:
    """`sources`, with the `uncut` answer to each `prompt`, or null."""
    return store.query(
        """SELECT sources.*, output AS uncut, unanswered FROM sources
        LEFT JOIN (SELECT * FROM generations WHERE edit = $edit) USING (prompt)""",
        {"edit": edit},
        sources=sources,
    )


def with_scores(store: Store, outputs: pa.Table) -> pa.Table:
    """`outputs`, with the `score` and `statistics` of each, or null."""
    return store.query(
        """SELECT * FROM outputs LEFT JOIN scores USING (scoring, output)
        ORDER BY sentence, position, metric""",
        outputs=outputs,
    )
