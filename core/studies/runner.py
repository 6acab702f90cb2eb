"""The one runner, behind the command line, the library and the app's jobs."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field

import pyarrow as pa

from ..models.host import ModelHost
from ..store import Store
from ..store.schema import Table
from .work import Request, Rows, Stage, Study, Unit

_COMMIT_SECONDS = 1.0


@dataclass(frozen=True)
class Progress:
    """Where a run stands in its current study. It counts only work that was missing."""

    activity: str
    counts: Mapping[str, tuple[int, int]] = field(default_factory=dict)  # stage -> done, total
    seconds_left: float | None = None
    stages_done: int = 0  # rises when more results can be read

    @property
    def fraction(self) -> float:
        """How far the stage with the most left to do is."""
        return min((done / total for done, total in self.counts.values()), default=0)


def run(
    request: Request,
    store: Store,
    host: ModelHost,
    *,
    record: bool = True,
    on_progress: Callable[[Progress], None] | None = None,
) -> None:
    """Compute and store all that `request` lacks."""
    with closing(steps(request, store, host, record=record)) as running:
        for progress in running:
            if on_progress is not None:
                on_progress(progress)


def steps(
    request: Request, store: Store, host: ModelHost, *, record: bool = True
) -> Generator[Progress, None, None]:
    """Run `request` a unit at a time, pausing after each so that the caller can do other work.

    Closing the generator cancels the run. However it ends, finished units are committed.
    `record` lists its studies in the store; single and typed sentences are not listed.
    """
    for study in request.studies(store):
        yield from _study_steps(study, store, host, record)


def _study_steps(
    study: Study, store: Store, host: ModelHost, record: bool
) -> Generator[Progress, None, None]:
    yield Progress("Preparing")
    stages = study.plan(store, host)
    meter, pending = _Meter(stages), _Pending(store)
    if record:
        pending.add(study.record())
    try:
        for stage in stages:
            for unit in stage.units():
                if unit.model and not host.holds(unit.model):
                    yield meter.progress("Loading the model")
                    host.model(unit.model)
                started = time.monotonic()
                pending.add(unit.run(host))
                meter.count(stage, unit, time.monotonic() - started)
                pending.commit(after=_COMMIT_SECONDS)
                yield meter.progress("Computing")
            pending.commit()
            meter.finish(stage)
            yield meter.progress("Computing")
    finally:
        pending.commit()


class _Pending:
    """Rows on their way to the store. Each commit opens the file, so they are gathered first."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._rows: dict[Table, list[pa.Table]] = defaultdict(list)
        self._committed = time.monotonic()

    def add(self, rows: Rows) -> None:
        for table, part in rows.items():
            self._rows[table].append(part)

    def commit(self, after: float = 0) -> None:
        if self._rows and time.monotonic() - self._committed >= after:
            self._store.add(self._rows)
            self._rows.clear()
            self._committed = time.monotonic()


class _Meter:
    """Counts items, and estimates the time left from each stage's speed so far."""

    def __init__(self, stages: Sequence[Stage]) -> None:
        self._items: Counter[str] = Counter()
        self._cost: Counter[str] = Counter()
        for stage in stages:
            self._items[stage.name] += stage.items
            self._cost[stage.name] += stage.cost
        self._items_done: Counter[str] = Counter()
        self._cost_done: Counter[str] = Counter()
        self._seconds: dict[str, float] = defaultdict(float)
        self._finished: list[Stage] = []

    def count(self, stage: Stage, unit: Unit, seconds: float) -> None:
        self._items_done[stage.name] += unit.items
        self._cost_done[stage.name] += unit.cost
        self._seconds[stage.name] += seconds

    def finish(self, stage: Stage) -> None:
        """Count all of its items, as another run may have stored some in the meantime."""
        self._finished.append(stage)
        self._items_done[stage.name] = sum(s.items for s in self._finished if s.name == stage.name)

    def progress(self, activity: str) -> Progress:
        left = [
            self._seconds[name] * max(0, self._cost[name] - done) / done
            for name, done in self._cost_done.items()
        ]
        counts = {name: (self._items_done[name], total) for name, total in self._items.items()}
        return Progress(activity, counts, sum(left) if left else None, len(self._finished))
