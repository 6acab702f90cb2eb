"""Results that are kept between reruns, so that moving a slider reads nothing again."""

from collections.abc import Callable
from typing import Any, TypeVar

import streamlit as st

from core.keys import files_stamp
from core.store import Store
from core.studies.work import Request

from .engine import store

Asked = TypeVar("Asked", bound=Request)
Results = TypeVar("Results")


def remembered(read: Callable[[Asked, Store], Results], request: Asked) -> Results:
    """`read(request, store())`, until anyone writes to the cache file."""
    cache = store()
    stamp = files_stamp([cache.path] if cache.path.exists() else [])
    return _read(read.__qualname__, request.key, stamp, lambda: read(request, cache))


@st.cache_resource(max_entries=4, show_spinner=False)
def _read(kind: str, key: str, stamp: str, _make: Callable[[], Any]) -> Any:
    return _make()
