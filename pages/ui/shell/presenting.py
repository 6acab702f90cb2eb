"""Presenting: large type, and no controls but the layer and dose sliders."""

from pathlib import Path
from typing import Any

import streamlit as st

from glottoscope.core.figures.figure import Chart

from . import url

_HERE = Path(__file__).parent
_SOURCE: dict[str, Any] = {
    "html": "<button></button>",
    "css": (_HERE / "presenting_switch.css").read_text("utf-8"),
    "js": "\n".join(
        (_HERE / f"{name}.js").read_text("utf-8")
        for name in ("history", "cards", "sidebar", "keys")
    ),
}
_ROOM, _SHRINK = 320, 0.68


def is_on() -> bool:
    return url.one_of("present", [False, True])


def switch() -> None:
    """The way in and out, in the page's corner. It brings every page's scripts along."""
    on = is_on()
    if on:
        st.html(_HERE / "presenting.css")
    with st.container(key="presenting", width="content"):
        toggle = st.components.v2.component("presenting", **_SOURCE)
        toggle(key="present", data=on, on_toggled_change=lambda: url.put(present=not on))


def height(usual: int) -> int:
    return _lowered(usual) if is_on() else usual


def _lowered(usual: int) -> int:
    """All is enlarged alike, so what was tall must give way to fit a screen."""
    return min(usual, max(_ROOM, round(usual * _SHRINK)))


def fitted(chart: Chart, presenting: bool) -> Chart:
    """With a legend that fits half of a small screen, and larger labels while presenting."""
    if not presenting:
        return chart.configure_legend(labelFontSize=12)
    sized = chart.properties(height=_lowered(chart.height)).configure_legend(labelFontSize=13)
    return sized.configure_axis(labelFontSize=14, titleFontSize=14, titlePadding=4, labelPadding=5)
