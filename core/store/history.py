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


def run_rows(store: Store) -> list[dict[str, Any]]:
    """The `runs` table, the latest first, with its settings parsed."""
    rows = store.query("FROM runs ORDER BY created DESC, run")
    return [row | {"settings": json.loads(row["settings"])} for row in rows.to_pylist()]


def runs_with_corpora(store: Store) -> dict[str, bool]:
    """For each run, whether its sentences are kept."""
    rows = store.query("SELECT run, run IN (SELECT run FROM run_corpora) AS kept FROM runs")
    return dict(zip(rows["run"].to_pylist(), rows["kept"].to_pylist(), strict=True))


def corpus_contents(store: Store, run: str) -> dict[str, str]:
    """A run's kept corpora as JSON, by role."""
    rows = store.query("SELECT role, content FROM run_corpora WHERE run = $run", {"run": run})
    return dict(zip(rows["role"].to_pylist(), rows["content"].to_pylist(), strict=True))


def manifest_behind(store: Store, signature: str) -> list[dict[str, Any]]:
    """The manifest of the structure study whose signature starts this one."""
    return store.query(
        """SELECT DISTINCT sentence, language, document, text FROM manifests SEMI JOIN (
            FROM studies WHERE starts_with($signature || '|', signature || '|')
        ) USING (study) ORDER BY sentence""",
        {"signature": signature},
    ).to_pylist()
