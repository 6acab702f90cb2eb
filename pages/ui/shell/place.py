"""The one owner of a tab's view. The URL, the controls and the viewers only show what it holds.

A rerun brings the URL and the controls' values that the browser had when it asked, which on a slow
line are older than ours. So a URL counts only when the user has navigated to it, and a control's
value only when it has changed.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from glottoscope.core.runs.demo import demo_keys

from . import parameters
from .parameters import Parameters

Changes = Mapping[str, object]


@dataclass
class _Control:
    seen: Any
    changes: Callable[[Any], Changes]


@dataclass
class Place:
    page: str = ""
    values: Parameters = field(default_factory=dict)
    redrawn: Counter[str] = field(default_factory=Counter)  # by a control's parameter
    _choices: int = 0  # how often the user has changed the settings that the pages share
    _left: dict[str, tuple[int, Parameters]] = field(default_factory=dict)  # by page, with _choices
    _controls: dict[str, _Control] = field(default_factory=dict)
    _had: set[int] = field(default_factory=set)  # the URLs that the browser has had
    _links: set[tuple[str, int]] = field(default_factory=set)  # those of the navigation

    def move(self, values: Parameters) -> None:
        """To where the user asked to be."""
        self._choices += parameters.choice(values) != parameters.choice(self.values)
        self.values = values

    def put(self, changes: Changes) -> None:
        self.move(parameters.changed(self.values, changes))

    def watch(self, key: str, value: Any, changes: Callable[[Any], Changes]) -> None:
        """When the control of that key no longer has `value`, put `changes` of its new one."""
        self._controls[key] = _Control(value, changes)

    def listen(self) -> None:
        """Take the user's choices. Unlike a callback, a rerun that cuts it short loses none."""
        for key, control in list(self._controls.items()):
            if (value := st.session_state.get(key, control.seen)) != control.seen:
                self.put(control.changes(value))
                control.seen = value

    def enter(self, page: str) -> None:
        """Begin a run of `page`."""
        asked = st.query_params.to_dict()
        went_back = getattr(get_script_run_ctx(), "is_history_navigation", False)
        if page == self.page:
            self.listen()
            if went_back or _hash(asked) not in self._had:
                self.move(asked)
        else:
            self._left[self.page] = self._choices, self.values
            if not went_back and (page, _hash(asked)) in self._links:
                self.values = self.link_to(page)  # the link may have been older than we are
            else:
                self.move(asked)
            self.page, self._controls = page, {}
        self._had.add(_hash(asked))
        self.show(always=went_back)  # an answer that was under way may have overwritten the URL

    def show(self, *, always: bool = False) -> None:
        """Write the URL. Each one that differs is a step in the browser's history."""
        self._had.add(_hash(self.values))
        if always or st.query_params.to_dict() != self.values:
            st.query_params.from_dict(self.values)

    def link_to(self, page: str) -> Parameters:
        """The page as it was left, with the shared settings that have been chosen since.

        A look at the demo is no choice, and does not replace a user's own settings.
        """
        choices, left = self._left.get(page, (-1, {}))
        now, then = parameters.shared(self.values), parameters.shared(left)
        keeps_own = parameters.choice(left) and not left.get("run") and _is_demo(now.get("run"))
        if page == self.page:
            values = self.values
        elif choices == self._choices or keeps_own or (left and not parameters.choice(now)):
            taken = ["present", *["layer"] * (now.get("model") == then.get("model"))]
            values = parameters.changed(
                left, {"present": None, **{n: now[n] for n in taken if n in now}}
            )
        else:
            values = parameters.changed(left, dict.fromkeys(then) | now)
        self._links.add((page, _hash(values)))
        return values

    def link_with(self, page: str, changes: Changes) -> Parameters:
        """The shared choice with `changes`, and the sentences that were typed on that page."""
        left = self._left.get(page, (0, {}))[1]
        typed = {name: text for name, text in left.items() if name.startswith("text-")}
        return parameters.changed(parameters.shared(self.values) | typed, changes)


def place() -> Place:
    return st.session_state.setdefault("place", Place())


def _is_demo(run: str | None) -> bool:
    return any(run and key.startswith(run) for key in demo_keys())


def _hash(values: Parameters) -> int:
    return hash(frozenset(values.items()))
