"""The view lives in the URL, so that a reload or a link restores it.

Streamlit's own binding drops a value that it cannot use without a word, and writes a widget's
labels where we want tags and paths.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

Value = TypeVar("Value")

# The choice that all pages share.
SHARED = (
    "model",
    "corpus",
    "languages",
    "sentences",
    "pick",
    "seed",
    "dtype",
    "special",
    "encoding",
    "layer",
)


def shared(**more: object) -> dict[str, str]:
    """The parameters to take to another page."""
    kept = {name: st.query_params[name] for name in SHARED if name in st.query_params}
    return kept | {name: _written(value) for name, value in more.items()}


def put(**values: object) -> None:
    written = {name: _written(value) for name, value in values.items()}
    st.session_state.setdefault("url-changes", {}).update(written)
    st.query_params.update(written)


def catch_up(page: str) -> None:
    """Repeat this page's changes, unless the user has navigated since.

    A rerun brings the URL that the browser had when it asked, and one that a job's progress bar
    asks for can be older than our last change.
    """
    went_back = getattr(get_script_run_ctx(), "is_history_navigation", False)
    if went_back or st.session_state.get("url-page") != page:
        st.session_state.update({"url-page": page, "url-changes": {}})
    changes = st.session_state["url-changes"]
    if lost := {
        name: value for name, value in changes.items() if st.query_params.get(name) != value
    }:
        st.query_params.update(lost)


def text(name: str, default: str = "") -> str:
    return st.query_params.get(name, default)


def names(name: str, default: Sequence[str] = ()) -> list[str]:
    if name not in st.query_params:
        return list(default)
    return list(dict.fromkeys(filter(None, st.query_params[name].split(","))))


def one_of(name: str, options: Sequence[Value], default: Value | None = None) -> Value:
    """The option that the URL names, else `default`, else the first."""
    fallback = options[0] if default is None else default
    written = text(name)
    return next((option for option in options if _written(option) == written), fallback)


def number(name: str, default: int, low: int, high: int) -> int:
    try:
        return min(max(int(text(name, str(default))), low), high)
    except ValueError:
        return min(max(default, low), high)


def bound(
    widget: Callable[..., Any], label: str, name: str, current: Value, **options: Any
) -> Value:
    """Draw `widget` at `current`, the value read from the URL, and write changes back to it."""
    key = f"url-{name}"
    st.session_state[key] = current  # every time: on a new page the browser knows no value yet
    widget(label, key=key, on_change=lambda: put(**{name: st.session_state[key]}), **options)
    return current


def _written(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
