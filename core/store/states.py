"""Sentences' pooled states: a file each, in a folder with a size cap that may be deleted."""

import contextlib
import io
import os
import uuid
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import StoreError
from .failures import explain

CAP_VARIABLE = "GLOTTOSCOPE_STATES_GB"
_DEFAULT_GB = 32  # the thesis's size takes 16


class StateCache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._spared: frozenset[str] = frozenset()

    def spare(self, keys: Iterable[str]) -> None:
        """Keep `keys` even beyond the cap, in place of those that were spared before."""
        self._spared = frozenset(str(self._path(key)) for key in keys)

    def missing(self, keys: Iterable[str]) -> set[str]:
        """Those of `keys` that are not there. The others count as just used."""
        absent = set()
        for key in keys:
            try:
                os.utime(self._path(key))
            except OSError:
                absent.add(key)
        return absent

    def add(self, states: Iterable[tuple[str, NDArray[np.float32]]]) -> None:
        """Keep each (layers, hidden); over the cap, drop the least recently used."""
        draft = self._path(f"draft-{uuid.uuid4().hex}")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            for key, state in states:
                # Through memory, as numpy does not say why a write to a file fell short.
                np.save(content := io.BytesIO(), state, allow_pickle=False)
                draft.write_bytes(content.getbuffer())
                draft.replace(self._path(key))
            self._trim()
        except OSError as error:
            with contextlib.suppress(OSError):
                draft.unlink()
            raise explain(error, self.folder) or error from error

    def read(self, keys: Sequence[str], layer: int | slice = slice(None)) -> NDArray[np.float32]:
        """(keys, layers, hidden), or (keys, hidden) for one layer, of which alone is read."""
        states = []
        for key in keys:
            try:
                states.append(np.array(np.load(self._path(key), mmap_mode="r")[layer]))
            except (OSError, ValueError, EOFError) as error:
                self._path(key).unlink(missing_ok=True)  # a damaged one is computed again
                raise StoreError(
                    f"Sentence states in {self.folder} are gone or damaged. Run again; if they "
                    f"do not fit in {_cap() / 1e9:g} GB, raise {CAP_VARIABLE}."
                ) from error
        return np.stack(states)

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.npy"

    def _trim(self) -> None:
        files = []
        for entry in os.scandir(self.folder):
            with contextlib.suppress(FileNotFoundError):  # another process was quicker
                stat = entry.stat()
                files.append((stat.st_mtime_ns, stat.st_size, entry.path))
        excess = sum(size for _, size, _ in files) - _cap()
        droppable = (file for file in files if file[2] not in self._spared)
        for _, size, path in sorted(droppable) if excess > 0 else ():
            Path(path).unlink(missing_ok=True)
            if (excess := excess - size) <= 0:
                break


def _cap() -> float:
    try:
        return float(os.environ.get(CAP_VARIABLE) or _DEFAULT_GB) * 1e9
    except ValueError as error:
        raise StoreError(f"{CAP_VARIABLE} must be a number of gigabytes.") from error
