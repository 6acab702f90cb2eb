"""Which runs are under way, in any process, and cancelling them.

Each holds a lock on a file of its own, which the system releases however the process ends. A second
file beside it asks the run to stop.
"""

import contextlib
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import GlottoscopeError
from ..read_only import refuse_if_read_only
from .store import Store

_STOP = ".stop"


class Cancelled(GlottoscopeError):
    """A run that was cancelled from outside the process that ran it."""


@contextlib.contextmanager
def marked_running(store: Store, run: str) -> Iterator[Callable[[], None]]:
    """Gives a function that raises `Cancelled` once `cancel_running` has named the run."""
    path = store.folder / "running" / f"{run}.{uuid.uuid4().hex}"
    lock = FileLock(path, thread_local=False)

    def stop_if_cancelled() -> None:
        if _request(path).exists():
            raise Cancelled(
                f"Run {run[:8]} was cancelled from elsewhere. What was finished is stored: run "
                f"again to go on."
            )

    with contextlib.suppress(OSError):  # the mark only informs, so a run goes on without it
        path.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    try:
        yield stop_if_cancelled
    finally:
        lock.release()
        with contextlib.suppress(OSError):
            _clear(path)


def running_runs(store: Store) -> set[str]:
    """Their keys."""
    return {mark.stem for mark in _marks(store)}


def cancel_running(store: Store, run: str) -> bool:
    """Ask every process that runs it to stop after its current batch. False if there is none."""
    refuse_if_read_only("cancel a run")
    marks = [mark for mark in _marks(store) if mark.stem == run]
    for mark in marks:
        _request(mark).touch()
    return bool(marks)


def is_cancelling(store: Store, run: str) -> bool:
    return any(mark.stem == run and _request(mark).exists() for mark in _marks(store))


def _marks(store: Store) -> Iterator[Path]:
    """Those that are held. It clears the marks of runs that were killed."""
    for path in (store.folder / "running").glob("*"):
        try:
            if path.suffix != _STOP:
                with FileLock(path, blocking=False):
                    _clear(path)
        except Timeout:
            yield path
        except OSError:
            continue


def _request(mark: Path) -> Path:
    return mark.with_name(mark.name + _STOP)


def _clear(mark: Path) -> None:
    _request(mark).unlink(missing_ok=True)
    mark.unlink()
