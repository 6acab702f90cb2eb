"""Queries for trees and distances.

A `manifest` has a row for each sentence and language of a study, with the columns of the
`manifests` table. Queries take it as a value, so any selection can be read without being run.
"""

import pyarrow as pa

from .store import Store

# Each sentence's pairs of languages. Shapes are null until both trees are stored, and `ted` until
# their distance is.
_PAIRS = """
    WITH items AS (
        SELECT sentence, language, position, document, tree, shape, size
        FROM manifest LEFT JOIN trees USING (tree)
    ), pairs AS (
        SELECT a.sentence, a.document, a.language AS language_a, b.language AS language_b,
            a.position AS position_a, b.position AS position_b,
            a.size AS tokens_a, b.size AS tokens_b, hash(a.tree, b.tree) AS texts,
            CASE WHEN a.shape <= b.shape THEN a.shape WHEN a.shape > b.shape THEN b.shape END
                AS shape_a,
            CASE WHEN a.shape <= b.shape THEN b.shape WHEN a.shape > b.shape THEN a.shape END
                AS shape_b
        FROM items a JOIN items b ON a.sentence = b.sentence AND a.position < b.position
    ), measured AS (
        SELECT * FROM pairs
        LEFT JOIN (SELECT * FROM distances WHERE method = $method) USING (shape_a, shape_b)
    )
"""


def missing_trees(store: Store, manifest: pa.Table) -> pa.Table:
    """The manifest's first row for each tree that is not stored."""
    return store.query(
        """SELECT * FROM manifest ANTI JOIN trees USING (tree)
        QUALIFY row_number() OVER (PARTITION BY tree ORDER BY sentence, position) = 1
        ORDER BY sentence, position""",
        manifest=manifest,
    )


def unmeasured_counts(store: Store, manifest: pa.Table, method: int) -> dict[int, int]:
    """For each sentence that lacks any distances, how many."""
    rows = store.query(
        f"{_PAIRS} SELECT sentence, count(*) AS n FROM measured WHERE ted IS NULL GROUP BY ALL",
        {"method": method},
        manifest=manifest,
    )
    return dict(zip(rows["sentence"].to_pylist(), rows["n"].to_pylist(), strict=True))


def unmeasured_shapes(store: Store, manifest: pa.Table, method: int) -> pa.Table:
    """The pairs of shapes without a distance, each with the number of `items` that it serves."""
    return store.query(
        f"""{_PAIRS} SELECT shape_a, shape_b, count(*) AS items FROM measured
        WHERE ted IS NULL AND shape_a IS NOT NULL
        GROUP BY shape_a, shape_b ORDER BY min(sentence), shape_a, shape_b""",
        {"method": method},
        manifest=manifest,
    )


def stored_distances(store: Store, manifest: pa.Table, method: int) -> pa.Table:
    """A row for each sentence and pair that is measured, with all layers in `ted`."""
    return store.query(
        f"""{_PAIRS} SELECT sentence, document, texts, language_a, language_b, tokens_a, tokens_b,
            ted
        FROM measured WHERE ted IS NOT NULL ORDER BY sentence, position_a, position_b""",
        {"method": method},
        manifest=manifest,
    )


def stored_trees(store: Store, manifest: pa.Table) -> pa.Table:
    """The manifest's rows that have a tree, with it."""
    return store.query(
        """SELECT sentence, language, text, shape, tokens, heads
        FROM manifest JOIN trees USING (tree) ORDER BY sentence, position""",
        manifest=manifest,
    )


def unknown_shares(store: Store, manifest: pa.Table) -> dict[str, float]:
    """For each language that has unknown tokens, their share of its tokens."""
    rows = store.query(
        """SELECT language, sum(unknown) / sum(size) AS share FROM manifest JOIN trees USING (tree)
        GROUP BY language, position HAVING share > 0 ORDER BY position""",
        manifest=manifest,
    )
    return {row["language"]: row["share"] for row in rows.to_pylist()}
