"""Queries for projections and axes.

A `manifest` has the key of the `state` of each sentence and language. `axes` have a `position`, a
language `tag` and the key of that language's `axis`.
"""

import numpy as np
import pyarrow as pa

from .store import Store, matrices


def stored_axes(store: Store, run: str) -> dict[str, np.ndarray]:
    """A run's own axes (layers, hidden), by name."""
    rows = store.query("FROM run_axes WHERE run = $run ORDER BY name", {"run": run})
    return dict(zip(rows["name"].to_pylist(), matrices(rows["vectors"]), strict=True))


def unprojected(store: Store, manifest: pa.Table, axes: pa.Table) -> set[str]:
    """The states that lack their projection onto any of `axes`."""
    rows = store.query(
        """SELECT DISTINCT state FROM (SELECT state, axis FROM manifest, axes)
        ANTI JOIN projections USING (state, axis)""",
        manifest=manifest,
        axes=axes,
    )
    return set(rows["state"].to_pylist())


def stored_projections(store: Store, manifest: pa.Table, axes: pa.Table) -> pa.Table:
    """A row for each axis of each sentence and language that has all of them."""
    return store.query(
        """SELECT sentence, language, document, text, tag AS axis, projection, identity
        FROM (SELECT * FROM manifest, axes) JOIN projections USING (state, axis)
        QUALIFY count(*) OVER (PARTITION BY sentence, language) = $count
        ORDER BY language, sentence, position""",
        {"count": len(axes)},
        manifest=manifest,
        axes=axes,
    )
