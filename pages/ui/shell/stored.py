"""What is kept between reruns, so that a view is read and drawn only once."""

from collections.abc import Callable
from functools import lru_cache, partial
from inspect import ismethod
from typing import Any, TypeVar, cast

import streamlit as st

from glottoscope.core.engine.work import Work
from glottoscope.core.keys import files_stamp
from glottoscope.core.runs.stored_run import StoredRun, read_runs
from glottoscope.core.store import Store
from glottoscope.core.studies.analysis import Analysis

from .engine import store

Asked = TypeVar("Asked", bound=Work)
Results = TypeVar("Results")


def remembered(read: Callable[[Asked, Store], Results], work: Asked) -> Results:
    """`read(work, store())`, until anyone writes to the cache file."""
    return until_changed(
        (read.__qualname__, work.key, str(getattr(work, "signature", ""))),
        lambda: read(work, store()),
    )


def read_once(method: Callable[..., Results], *own: Any) -> Results:
    """Likewise for an analysis's method that reads the cache. `own` may be its results."""
    analysis: Analysis[Any, Any] = cast(Any, method).__self__
    asked = analysis.key, repr(analysis.settings), repr(analysis.model.methods)
    return until_changed((method.__name__, *asked), lambda: method(*own, store()))


def listed_runs() -> list[StoredRun]:
    """Likewise for the runs, the latest first."""
    return until_changed(("runs",), lambda: read_runs(store()))


def until_changed(name: tuple[str, ...], make: Callable[[], Results]) -> Results:
    path = store().path
    return _made(name, files_stamp([path] if path.exists() else []), make)


@st.cache_resource(max_entries=40, show_spinner=False)
def _made(name: tuple[str, ...], stamp: str, _make: Callable[[], Any]) -> Any:
    return _make()


def recalled(function: Callable[..., Results], *arguments: Any, **named: Any) -> Results:
    """A pure function's result. Results, tables and charts count as the same only if they are."""
    return _called(_Call(function, arguments, named))


def recalling(kind: Callable[..., Results], *arguments: Any) -> Results:
    """`kind(*arguments)`, whose methods are all `recalled`: the figures of remembered results."""
    return cast(Results, _Recalling(recalled(kind, *arguments)))


class _Recalling:
    def __init__(self, own: Any) -> None:
        self._own = own

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._own, name)
        return partial(recalled, found) if ismethod(found) else found


class _Call:
    """It holds its arguments, so that no other object gets the id of one."""

    def __init__(self, function: Any, arguments: tuple[Any, ...], named: dict[str, Any]) -> None:
        self.make = partial(function, *arguments, **named)
        self.key = function, _identity(arguments), _identity([*named.items()])

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Call) and self.key == other.key


def _identity(value: Any) -> object:
    if isinstance(value, list | tuple):
        return tuple(map(_identity, value))
    return repr(value) if isinstance(value, str | int | float | None) else id(value)


@lru_cache(maxsize=256)
def _called(call: _Call) -> Any:
    return call.make()
