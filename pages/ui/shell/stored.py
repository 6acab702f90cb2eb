"""Results that are kept between reruns, so that moving a slider reads nothing again."""

from collections.abc import Callable
from typing import Any, TypeVar

import streamlit as st

from glottoscope.core.engine.work import Work
from glottoscope.core.keys import files_stamp
from glottoscope.core.store import Store

from .engine import store

Asked = TypeVar("Asked", bound=Work)
Results = TypeVar("Results")


def remembered(read: Callable[[Asked, Store], Results], work: Asked) -> Results:
    """`read(work, store())`, until anyone writes to the cache file."""
    return until_changed(
        (read.__qualname__, work.key, str(getattr(work, "signature", ""))),
        lambda: read(work, store()),
    )


def until_changed(name: tuple[str, ...], make: Callable[[], Results]) -> Results:
    path = store().path
    return _made(name, files_stamp([path] if path.exists() else []), make)


@st.cache_resource(max_entries=8, show_spinner=False)
def _made(name: tuple[str, ...], stamp: str, _make: Callable[[], Any]) -> Any:
    return _make()
