"""Queries for the studies that were run."""

import json
from typing import Any

from .store import Store


def recent_studies(store: Store, count: int) -> list[dict[str, Any]]:
    """The latest rows of the `studies` table, with their settings parsed."""
    rows = store.query("SELECT * FROM studies ORDER BY created DESC LIMIT $count", {"count": count})
    return [row | {"settings": json.loads(row["settings"])} for row in rows.to_pylist()]


def last_revision(store: Store, model: str) -> str | None:
    """The revision that `model` had in its latest study."""
    rows = store.query(
        "SELECT arg_max(revision, created) AS revision FROM studies WHERE model = $model",
        {"model": model},
    )
    return rows["revision"][0].as_py()
