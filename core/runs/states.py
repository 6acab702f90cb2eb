"""Stored runs as a whole: their state and size, and deleting them. All follow from their claims."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import pyarrow.compute as pc

from ..errors import GlottoscopeError, StoreError
from ..read_only import is_read_only
from ..store import Store
from ..store.claims import claim, delete_claimed
from ..store.history import RUN_SUMMARIES, put_name, put_summaries
from ..store.running import cancel_running, running_runs
from ..studies.analysis import Analysis
from ..studies.standing import Standing, listing_claims, measure, result_claims
from .stored_run import ALL, DEMO, StoredRun, read_runs, tidy_name

RUNNING, FINISHED, INTERRUPTED = "running", "finished", "interrupted"
_NAME_LENGTH = 80


@dataclass(frozen=True)
class RunSummary:
    """A stored run as it stands."""

    run: StoredRun
    state: str  # running, finished or interrupted
    signature: str
    size: int  # bytes before compression, with the rows that it shares with other runs
    corrections: tuple[str, ...]  # what has been corrected in its methods since
    outdated: bool  # whether it can only be computed again, and not added to

    @property
    def key(self) -> str:
        return self.run.key

    @property
    def name(self) -> str:
        """What a user called it, if anything."""
        return self.run.name

    @property
    def size_text(self) -> str:
        return f"{self.size / 1e6:,.1f} MB" if self.size >= 1e6 else f"{self.size / 1e3:.0f} kB"


def summarise(runs: Sequence[StoredRun], store: Store) -> list[RunSummary]:
    """Only runs with no stored standing are measured, and it is stored for the next time."""
    running, summaries, news = running_runs(store), [], {}
    for run in runs:
        if (standing := run.standing) is None:
            standing, done = _measured(run, store, count=run.key not in running)
            if standing.finished or not run.unfinished:
                news[run.key] = standing.stored()
            run = replace(run, unfinished=not standing.finished, done=done)
        state = FINISHED if standing.finished else RUNNING if run.key in running else INTERRUPTED
        _, size, signature, corrections, outdated = standing
        summaries.append(
            RunSummary(run, state, signature or run.signature, size, corrections, outdated)
        )
    if news and not is_read_only():
        with suppress(StoreError):  # a cache that cannot be written can still be listed
            put_summaries(store, news)
    return summaries


def _measured(run: StoredRun, store: Store, *, count: bool) -> tuple[Standing, int | None]:
    """With, for an unfinished run, how many of its sentences have results."""
    with store.reading():
        if (analysis := _analysis(run, store)) is None:
            return Standing(False, 0, "", (), False), None
        if (standing := measure(analysis, store)).finished or not count:
            return standing, None
        if (results := _results(analysis, store)) is None or not len(rows := results.rows()):
            return standing, 0
    return standing, pc.count_distinct(rows["sentence"]).as_py()


def _results(analysis: Analysis[Any, Any], store: Store) -> Any:
    try:
        return analysis.results(store)
    except StoreError:
        raise
    except GlottoscopeError:  # as when no layer is selected
        return None


def has_results(analysis: Analysis[Any, Any], store: Store) -> bool:
    with store.reading():
        return _results(analysis, store) is not None


def keep_runs(analyses: Sequence[Analysis[Any, Any]], store: Store) -> None:
    """List them with the rows that are stored, so that they own those. Nothing is computed."""
    for analysis in analyses:
        analysis.list_run(store, ended=True)


def rename_run(run: StoredRun, name: str, store: Store) -> None:
    """An empty name takes its name away."""
    name = tidy_name(name)
    if len(name) > _NAME_LENGTH:
        raise GlottoscopeError(f"A run's name can have at most {_NAME_LENGTH} characters.")
    if name.casefold() in (ALL, DEMO):
        raise GlottoscopeError(f"{name!r} stands for several runs. Choose another name.")
    for other in read_runs(store):
        if name and other.key != run.key and other.name.casefold() == name.casefold():
            raise GlottoscopeError(f"Run {other.short_key} is called {other.name!r} already.")
    put_name(store, run.key, name or None)


def stop_run(run: StoredRun, store: Store) -> None:
    """It stops after its current batch, in whichever process it runs."""
    if not cancel_running(store, run.key):
        raise GlottoscopeError(f"Run {run.short_key} is not under way.")


def delete_run(run: StoredRun, store: Store) -> None:
    """Delete its listing, and those of its results that no other run has."""
    runs, running = read_runs(store), running_runs(store)
    # Such a run has planned on rows that it cannot name yet.
    if any(other.key in running and other.revisions & run.revisions for other in runs):
        raise GlottoscopeError("A run of the same model is under way. Cancel it, or let it end.")
    spared = []
    for other in (other for other in runs if other.key != run.key):
        with store.reading():
            spared += result_claims(other.analysis(store), store)[0]
    analysis = _analysis(run, store)
    own = result_claims(analysis, store)[0] if analysis else []
    delete_claimed(store, [*listing_claims(run.key), claim(RUN_SUMMARIES, [run.key]), *own], spared)


def _analysis(run: StoredRun, store: Store) -> Analysis[Any, Any] | None:
    """None if it cannot be built. Its page then says why, and it can still be deleted."""
    try:
        return run.analysis(store)
    except StoreError:
        raise
    except GlottoscopeError:
        return None
