"""The tree viewer. It gets all layers at once, and redraws in the browser."""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import streamlit as st

from glottoscope.core.charts.viewers import (
    TREE_VIEWER,
    facing_content,
    language_panels,
    tree_content,
)
from glottoscope.core.charts.viewers import Panel as Panel
from glottoscope.core.figures.files import PICTURES, drawing_file
from glottoscope.core.store.export import csv_bytes
from glottoscope.core.studies.words.facing import FacingTrees

from ..shell import url

_KEY = "tree-viewer"
_ASKED = "tree-viewer-file"
_LAYOUTS = ("arcs", "top-down", "network")


def tree_viewer(
    panels: Sequence[Panel], *, layer_name: str = "layer", default_layer: int | None = None
) -> None:
    """Draw `panels`, each set against the first. The layer and the layout live in the URL."""
    _show(panels, _content(panels), layer_name, default_layer)


def facing_viewer(facing: FacingTrees, languages: Sequence[str]) -> None:
    """Draw the first word tree facing each other one, in the colours of a corpus's `languages`."""
    _show(language_panels(facing.trees, languages, "word"), facing_content(facing, languages))


def _show(
    panels: Sequence[Panel],
    content: dict[str, Any],
    layer_name: str = "layer",
    default_layer: int | None = None,
) -> None:
    layers = content["layers"]
    view = {
        "layer": url.one_of(
            layer_name, layers, layers[len(layers) // 2] if default_layer is None else default_layer
        ),
        "layout": url.one_of("layout", _LAYOUTS),
        "edits": url.one_of("edits", [False, True]),
        "parse": url.one_of("parse", [False, True]),
        "script": url.number("script", 1, 1, len(panels) - 1),
    }
    network = None
    if view["layout"] == "network":
        from glottoscope.core.charts.network import (
            network_page,  # pyvis imports IPython, which is slow
        )

        network = network_page({panel.title: panel.trees for panel in panels}, layers[0])
    viewer = st.components.v2.component("tree_viewer", **TREE_VIEWER)
    asked = st.session_state.pop(_ASKED, None)
    file = asked and _file(panels, layers, asked)
    viewer(
        key=_KEY,
        data={"content": content, "view": view, "network": network, "file": file},
        on_view_change=lambda: _keep(layer_name),
        on_save_change=lambda: st.session_state.update({_ASKED: st.session_state[_KEY].save}),
    )


def _keep(layer_name: str) -> None:
    if view := st.session_state[_KEY].view:
        url.put(**{name: view[name] for name in ("layout", "edits", "parse", "script")})
        url.put(**{layer_name: view["layer"]})


def _file(panels: Sequence[Panel], layers: Sequence[int], asked: dict[str, Any]) -> dict[str, Any]:
    """The file that the browser asked for. A picture is made of its own drawing."""
    if asked["kind"] in PICTURES:
        signatures = list(dict.fromkeys(panel.trees.signature for panel in panels))
        content = drawing_file(asked["svg"], asked["kind"], signatures)
    elif asked["kind"] == "conllu":
        names = ("-".join(panel.title.split()) for panel in panels)
        content = "".join(p.trees.to_conllu(n) for p, n in zip(panels, names, strict=True)).encode()
    else:
        rows = [
            {"tree": panel.title, "layer": layer, "token": token, "text": panel.trees.tokens[token]}
            | {"head": head, "signature": panel.trees.signature}
            for panel in panels
            for layer in layers
            for token, head in enumerate(panel.trees.at(layer).tolist())
        ]
        content = csv_bytes(pa.Table.from_pylist(rows))
    return {"ticket": asked["ticket"], "name": asked["name"], "base64": b64encode(content).decode()}


@st.cache_data(
    max_entries=32,
    show_spinner="Matching the trees…",
    hash_funcs={
        Panel: lambda panel: (panel.title, panel.colour, panel.unit, panel.trees.to_json())
    },
)
def _content(panels: Sequence[Panel]) -> dict[str, Any]:
    return tree_content(panels)
