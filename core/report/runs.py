"""The stored runs that have something to show, and their tables."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..errors import GlottoscopeError, StoreError
from ..figures.table import Table
from ..runs.stored_run import StoredRun, named_runs
from ..store import Store
from ..studies.analysis import Analysis


class Shown(NamedTuple):
    run: StoredRun
    analysis: Analysis[Any, Any]
    results: Any


def shown_runs(names: Sequence[str] | None, store: Store) -> tuple[list[Shown], list[str]]:
    """The named runs or all, the oldest first, and a note for each that is left out."""
    shown, notes = {}, []
    for run in named_runs(names, store)[:: -1 if names is None else 1]:
        try:
            with store.reading():
                results = (analysis := run.analysis(store)).results(store)
        except StoreError:
            raise
        except GlottoscopeError as error:  # as when no layer is selected
            notes.append(f"Left out run {run.short_key}. {error}")
            continue
        if results is None:
            notes.append(f"Left out run {run.short_key}: it has no results yet. Resume it.")
        else:
            shown[analysis.key, repr(analysis.reading)] = Shown(run, analysis, results)
    if not shown:
        raise GlottoscopeError(" ".join([f"{store.folder} has no results to show.", *notes]))
    return list(shown.values()), notes


def joint_tables(shown: Sequence[Shown]) -> list[Table]:
    """Those that several runs of one analysis share."""
    runs: dict[type[Analysis[Any, Any]], list[Any]] = {}
    for _, analysis, results in shown:
        runs.setdefault(type(analysis), []).append((analysis, results))
    return [table for kind, own in runs.items() for table in kind.joint_tables(own)]


def tables_of(shown: Sequence[Shown]) -> list[Table]:
    own = (table for _, analysis, results in shown for table in analysis.tables(results))
    return [*joint_tables(shown), *own]
