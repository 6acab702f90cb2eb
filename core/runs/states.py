"""Stored runs as a whole: their state and size, and deleting them. All follow from their claims."""

from dataclasses import dataclass
from typing import Any

from ..errors import GlottoscopeError, StoreError
from ..store import Store
from ..store.claims import Claim, claim, delete_claimed, tally
from ..store.running import running_runs
from ..store.schema import RUN_CORPORA, RUNS
from ..studies.analysis import Analysis
from .stored_run import StoredRun, read_runs

RUNNING, FINISHED, INTERRUPTED = "running", "finished", "interrupted"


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
    def size_text(self) -> str:
        return f"{self.size / 1e6:,.1f} MB" if self.size >= 1e6 else f"{self.size / 1e3:.0f} kB"


def summarise(run: StoredRun, store: Store) -> RunSummary:
    """The state is read off the rows, so it is right however the run ended."""
    state, signature = RUNNING if run.key in running_runs(store) else INTERRUPTED, run.signature
    with store.reading():
        if (analysis := _analysis(run, store)) is None:
            return RunSummary(run, state, signature, 0, (), outdated=False)
        claims, stuck = result_claims(analysis, store)
        found = tally(store, [*_listing_claims(run), *claims])
        if not found.missing and not stuck:
            state, signature = FINISHED, analysis.signature(store)
    corrections = tuple(analysis.corrections())
    return RunSummary(run, state, signature, found.size, corrections, analysis.outdated)


def result_claims(analysis: Analysis[Any, Any], store: Store) -> tuple[list[Claim], bool]:
    """As far as they can be named, and whether it cannot go on, as when no layer is selected."""
    claims: list[Claim] = []
    try:
        with store.reading():
            for each in analysis.claims(store):
                claims.append(each)
    except StoreError:
        raise
    except GlottoscopeError:
        return claims, True
    return claims, False


def delete_run(run: StoredRun, store: Store) -> None:
    """Delete its listing, and those of its results that no other run has."""
    runs, running = read_runs(store), running_runs(store)
    # Such a run has planned on rows that it cannot name yet.
    if any(other.key in running and other.revisions & run.revisions for other in runs):
        raise GlottoscopeError("A run of the same model is under way. Cancel it, or let it end.")
    others = [other.analysis(store) for other in runs if other.key != run.key]
    spared = [each for other in others for each in result_claims(other, store)[0]]
    analysis = _analysis(run, store)
    own = result_claims(analysis, store)[0] if analysis else []
    delete_claimed(store, [*_listing_claims(run), *own], spared)


def _analysis(run: StoredRun, store: Store) -> Analysis[Any, Any] | None:
    """None if it cannot be built. Its page then says why, and it can still be deleted."""
    try:
        return run.analysis(store)
    except StoreError:
        raise
    except GlottoscopeError:
        return None


def _listing_claims(run: StoredRun) -> list[Claim]:
    return [claim(table, [run.key], needed=False) for table in (RUNS, RUN_CORPORA)]
