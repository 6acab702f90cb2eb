"""The stored runs that have something to show, and their tables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from ..errors import GlottoscopeError, StoreError
from ..figures import paper_tables
from ..figures.table import Table
from ..runs.listing import RunRequest
from ..runs.stored_run import StoredRun, named_runs
from ..store import Store
from ..studies.compare.analysis import CompareAnalysis
from ..studies.compare.results import Comparison
from ..studies.geometry.results import Geometry
from ..studies.metrics.results import Metrics
from ..studies.sweep.results import Sweep
from ..studies.sweep.tables import sweep_tables
from ..studies.trees.step import TreeStep

if TYPE_CHECKING:
    from ..runs.stored_run import Results


class Shown(NamedTuple):
    run: StoredRun
    request: RunRequest
    results: "Results | None"  # None for the trees of one language


def shown_runs(names: Sequence[str] | None, store: Store) -> tuple[list[Shown], list[str]]:
    """The named runs or all, the oldest first, and a note for each that is left out."""
    shown, notes = [], []
    for run in named_runs(names, store)[:: -1 if names is None else 1]:
        try:
            request, results = run.request(store), run.results(store)
        except StoreError:
            raise
        except GlottoscopeError as error:  # as when its corpus is gone, or no layer is selected
            notes.append(f"Left out run {run.short_key}. {error}")
            continue
        if isinstance(request, TreeStep) or _has_any(results):
            shown.append(Shown(run, request, results))
        else:
            notes.append(f"Left out run {run.short_key}: it has no results yet. Resume it.")
    if not shown:
        raise GlottoscopeError(" ".join([f"{store.folder} has no results to show.", *notes]))
    # A comparison with length controls has all that the same one without them has.
    requests = [each.request for each in shown if isinstance(each.request, CompareAnalysis)]
    covered = {replace(request, controls=False).key for request in requests if request.controls}
    return [each for each in shown if each.request.key not in covered], notes


def tables_of(shown: Sequence[Shown]) -> list[Table]:
    """Models that were measured on the same sentences share their tables of metrics."""
    tables: list[Table] = []
    models: dict[tuple[str, str], dict[str, Metrics]] = {}
    for run, _, results in shown:
        match results:
            case Comparison():
                tables += paper_tables.distance_tables(results)
            case Geometry():
                tables += paper_tables.geometry_tables(results, run.subject)
            case Sweep():
                tables += sweep_tables(results, run.subject)
            case Metrics():
                corpus, label = results.structure.corpus, run.model.label
                rows = models.setdefault((corpus.name, corpus.digest), {})
                rows[f"{label} (run {run.short_key})" if label in rows else label] = results
    shared = [
        t for (name, _), rows in models.items() for t in paper_tables.metric_tables(rows, name)
    ]
    return [*shared, *tables]


def _has_any(results: "Results | None") -> bool:
    if isinstance(results, Metrics):
        return results.comparison is None or bool(results.comparison.layers)
    return results is not None and bool(results.sentences)
