"""Stored runs as a whole: their state and size, resuming them and deleting them."""

from contextlib import suppress
from dataclasses import dataclass, replace

from ..engine.model_choice import with_files
from ..errors import CorpusError, GlottoscopeError, StoreError
from ..scoring.comet_process import check_interpreter
from ..store import Store
from ..store import schema as tables
from ..store.claims import Claim, delete_claimed, tally
from ..store.history import runs_with_corpora
from ..store.running import running_runs
from .claims import listing_claims, manifest_claims, result_claims
from .listing import Kept, RunRequest, main_step
from .stored_run import StoredRun, read_runs

RUNNING, FINISHED, INTERRUPTED, CORPUS_MISSING = (
    "running",
    "finished",
    "interrupted",
    "corpus missing",
)
_OF_TREES = {tables.TREES, tables.DISTANCES}
_OUTPUTS = {tables.GENERATIONS, tables.SCORES, tables.INSPECTIONS}
_OF_AXES = {tables.CENTRES, tables.PROJECTIONS, *_OUTPUTS}
# The tables in which a run of each kind can have results.
_RESULTS = {
    "structure": _OF_TREES,
    "comparison": _OF_TREES,
    "metrics": {*_OF_TREES, tables.LOSSES, tables.SIMILARITIES, *_OUTPUTS},
    "geometry": {*_OF_AXES, tables.MAPS, tables.PROBES},
    "sweep": {*_OF_AXES, tables.TREES},
}
_OF_ANY_MODEL = {tables.DISTANCES, tables.SCORES, tables.INSPECTIONS}
KINDS = tuple(_RESULTS)


@dataclass(frozen=True)
class RunSummary:
    """A stored run as it stands."""

    run: StoredRun
    state: str  # running, finished, interrupted or corpus missing
    signature: str
    size: int  # bytes before compression, with the rows that it shares with other runs
    problem: str = ""  # why it cannot be opened, resumed or exported

    @property
    def key(self) -> str:
        return self.run.key

    @property
    def size_text(self) -> str:
        return f"{self.size / 1e6:,.1f} MB" if self.size >= 1e6 else f"{self.size / 1e3:.0f} kB"


def summarise(run: StoredRun, store: Store) -> RunSummary:
    """The state is read off the rows, so it is right however the run ended."""
    running = run.key in running_runs(store)
    try:
        request = run.request(store)
    except StoreError:
        raise
    except GlottoscopeError as error:
        size = tally(store, [*listing_claims(run), *manifest_claims(run, store)]).size
        return RunSummary(run, CORPUS_MISSING, run.signature, size, str(error))
    found = tally(store, [*listing_claims(run), *result_claims(run, request, store)])
    if found.missing:
        return RunSummary(run, RUNNING if running else INTERRUPTED, run.signature, found.size)
    main = main_step(request, store)
    return RunSummary(run, FINISHED, main.signature if main else run.signature, found.size)


def ready(run: StoredRun, store: Store, trust_remote_code: bool = False) -> StoredRun:
    """With models that can be loaded, if the very weights that it began with are to be had."""
    against = run.against and with_files(run.against, store, trust_remote_code)
    return replace(run, model=with_files(run.model, store, trust_remote_code), against=against)


def resumed(
    run: StoredRun, store: Store, comet_python: str | None = None, kept: Kept | None = None
) -> RunRequest:
    """Its request, with `comet_python` if that has the unbabel-comet that it was scored by."""
    scorer, python = run.scorer(), None
    if comet_python and scorer and scorer.comet_version:
        interpreter, version = check_interpreter(comet_python, store.memos)
        python = interpreter if version == scorer.comet_version else None
    return run.request(store, kept, python)


def keep_sentences(store: Store) -> None:
    """Store those of the runs from format 1, so that they open with no corpus file being read."""
    kept = runs_with_corpora(store)
    for run in read_runs(store):
        if not kept[run.key]:
            with suppress(CorpusError):
                store.add({tables.RUN_CORPORA: [run.kept(store).rows(run.key)]})


def delete_run(run: StoredRun, store: Store) -> None:
    """Delete its listing, and those of its results that no other run has."""
    runs, running = read_runs(store), running_runs(store)
    # Such a run has planned on rows that it cannot name yet.
    if any(other.key in running and other.revisions & run.revisions for other in runs):
        raise GlottoscopeError("A run of the same model is under way. Cancel it, or let it end.")
    spared: list[Claim] = []
    untouched: set[tables.Table] = set()
    for other in runs:
        if other.key == run.key:
            continue
        claims = _known_claims(other, store)
        spared += [*listing_claims(other), *(claims or ())]
        if claims is None:  # any row that could be its own stays
            possible = _RESULTS[other.kind]
            untouched |= possible if other.revisions & run.revisions else possible & _OF_ANY_MODEL
    own = _known_claims(run, store) or manifest_claims(run, store)
    own = [each for each in own if each.table not in untouched]
    delete_claimed(store, [*listing_claims(run), *own], spared)


def _known_claims(run: StoredRun, store: Store) -> list[Claim] | None:
    """None if its request cannot be built."""
    try:
        return result_claims(run, run.request(store), store)
    except StoreError:
        raise
    except GlottoscopeError:
        return None
