"""Queries for the runs, and the changes that their rows allow."""

import json
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from .formats.format_2 import upgraded
from .schema import Table
from .store import Store

RUN_SUMMARIES = Table("run_summaries", ("run",))  # not in schema.py, whose tables go into bundles


def run_rows(store: Store) -> list[dict[str, Any]]:
    """The `runs` table, the latest first, with its JSON parsed."""
    rows = store.query(
        """SELECT runs.*, models.kind = 'decoder' AS is_decoder, has_chat_template, summary,
            run_summaries.run IS NOT NULL AND summary IS NULL AS unfinished
        FROM runs SEMI JOIN run_corpora USING (run) LEFT JOIN models USING (revision)
        LEFT JOIN run_summaries USING (run)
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


def put_summaries(store: Store, summaries: Mapping[str, str | None]) -> None:
    """By the keys of listed runs. None says that the run is not finished."""
    texts = pa.array(list(summaries.values()), pa.string())
    rows = pa.table({"run": list(summaries), "summary": texts})
    with store.transaction() as transaction:
        transaction.query("DELETE FROM run_summaries WHERE run IN (SELECT run FROM new)", new=rows)
        transaction.query("INSERT INTO run_summaries FROM new SEMI JOIN runs USING (run)", new=rows)


def put_name(store: Store, run: str, name: str | None) -> None:
    with store.transaction() as transaction:
        transaction.query(
            "UPDATE runs SET name = $name WHERE run = $run", {"run": run, "name": name}
        )
