"""The view lives in the URL, so that a reload or a link restores it.

Streamlit's own binding drops a value that it cannot use without a word, and writes a widget's
labels where we want tags and paths.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from glottoscope.core.options import Options
from glottoscope.core.studies.compare.settings import CompareSettings
from glottoscope.core.studies.metrics.settings import MetricsSettings
from glottoscope.core.studies.translation.settings import AxisSettings
from glottoscope.core.studies.words.settings import WordsSettings

Value = TypeVar("Value")
Number = TypeVar("Number", int, float)


def name_of(kind: type[Options], setting: str) -> str:
    return kind.options()[setting].url or setting


# What the pages share. Every other parameter stays with its page.
_SHARED = {"run", "present", "sentences", "pick", "layer"} | {
    name_of(kind, name)
    for kind in (AxisSettings, CompareSettings, MetricsSettings, WordsSettings)
    for name in kind.options("work")
}


def of_settings(settings: Options) -> dict[str, object]:
    """The parameters that stand for `settings`. The sidebar has its own for the sentences."""
    values: dict[str, object] = {"pick": "sample" if getattr(settings, "sample", None) else "first"}
    for name in settings.options("work").keys() - {"limit", "sample"}:
        own, value = name_of(type(settings), name), getattr(settings, name)
        if isinstance(value, Mapping):
            values |= {f"{own}-{key}": text for key, text in value.items()}
        elif value not in (None, ""):
            several = settings.options()[name].repeatable
            values[own] = ";".join(map(_written, value)) if several else value
    return dict(sorted(values.items()))


def shared() -> dict[str, object]:
    """The parameters to take to another page."""
    return {k: v for k, v in st.query_params.items() if k.partition("-")[0] in _SHARED}


def written(values: Mapping[str, object]) -> dict[str, str]:
    return {name: _written(value) for name, value in values.items()}


def put(**values: object) -> None:
    st.session_state.setdefault("url-changes", {}).update(written(values))
    st.query_params.update(written(values))


def start_anew(**values: object) -> None:
    """Put `values` in place of all parameters, but for presenting."""
    values |= {name: value for name, value in st.query_params.items() if name == "present"}
    st.session_state["url-changes"] = written(values)
    st.query_params.from_dict(written(values))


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
    return next((option for option in options if _written(option) == text(name)), fallback)


def with_prefix(prefix: str) -> dict[str, str]:
    """The parameters whose names start so and that have a value, by the rest of the name."""
    found = st.query_params.items()
    return {k.removeprefix(prefix): v for k, v in found if k.startswith(prefix) and v.strip()}


def number(name: str, default: Number, low: Number, high: Number) -> Number:
    try:
        value = type(default)(text(name))
    except ValueError:
        value = default
    return max(low, min(value, high))


def bound(
    widget: Callable[..., Any], label: str, name: str, current: Value, **options: Any
) -> Value:
    """Draw `widget` at `current`, the value read from the URL, and write changes back to it."""
    key = f"url-{name}"
    st.session_state[key] = current  # every time: on a new page the browser knows no value yet
    widget(label, key=key, on_change=lambda: put(**{name: st.session_state[key]}), **options)
    return current


def choice(
    widget: Callable[..., Any],
    label: str,
    name: str,
    options: Sequence[str] | Mapping[str, str],
    default: str | None = None,
    **more: Any,
) -> str:
    """A widget for one of `options`, the first by default. A mapping gives their labels."""
    labels = options.get if isinstance(options, Mapping) else str
    current = one_of(name, list(options), default)
    return bound(widget, label, name, current, options=list(options), format_func=labels, **more)


def segments(
    place: Any, label: str, name: str, options: Mapping[str, str], default: str | None = None
) -> str:
    widget = place.segmented_control
    return choice(
        widget, label, name, options, default, required=True, label_visibility="collapsed"
    )


def line(label: str, name: str, **more: Any) -> str:
    return bound(st.text_input, label, name, text(name), **more)


def switch(label: str, name: str, default: bool = False, **more: Any) -> bool:
    return bound(st.toggle, label, name, one_of(name, [default, not default]), **more)


def _written(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
