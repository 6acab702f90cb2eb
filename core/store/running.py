"""Which runs are under way, in any process.

Each holds a lock on a file of its own, which the system releases however the process ends.
"""

import contextlib
import uuid
from collections.abc import Iterator

from filelock import FileLock, Timeout

from .store import Store


@contextlib.contextmanager
def marked_running(store: Store, run: str) -> Iterator[None]:
    path = store.folder / "running" / f"{run}.{uuid.uuid4().hex}"
    lock = FileLock(path, thread_local=False)
    with contextlib.suppress(OSError):  # the mark only informs, so a run goes on without it
        path.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
        with contextlib.suppress(OSError):
            path.unlink()


def running_runs(store: Store) -> set[str]:
    """Their keys. It clears the marks of runs that were killed."""
    running = set()
    for path in (store.folder / "running").glob("*"):
        try:
            with FileLock(path, blocking=False):
                path.unlink()
        except Timeout:
            running.add(path.stem)
        except OSError:
            continue
    return running
