"""Queries for the runs."""

import json
from typing import Any

from .formats.format_2 import upgraded
from .store import Store


def run_rows(store: Store) -> list[dict[str, Any]]:
    """The `runs` table, the latest first, with its JSON parsed."""
    rows = store.query(
        """SELECT runs.*, models.kind = 'decoder' AS is_decoder, has_chat_template
        FROM runs SEMI JOIN run_corpora USING (run) LEFT JOIN models USING (revision)
        ORDER BY created DESC, run"""
    )
    found = []
    for row in rows.to_pylist():
        facts = row.pop("is_decoder"), row.pop("has_chat_template")
        row |= {name: json.loads(row[name]) for name in ("settings", "pinned") if row[name]}
        found.append(row if row["pinned"] else upgraded(row, *map(bool, facts)))
    return found


def corpus_contents(store: Store, run: str) -> dict[str, str]:
    """A run's kept corpora as JSON, by role."""
    rows = store.query("SELECT role, content FROM run_corpora WHERE run = $run", {"run": run})
    return dict(zip(rows["role"].to_pylist(), rows["content"].to_pylist(), strict=True))
