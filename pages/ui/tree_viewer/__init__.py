"""The tree viewer. It gets all layers at once, and redraws in the browser."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st

from core.structure.alignment import align, common_layers
from core.structure.sentence_trees import SentenceTrees

from .. import url

_KEY = "tree-viewer"
_LAYOUTS = ("arcs", "top-down", "network")


def _read(*names: str) -> str:
    return "\n".join((Path(__file__).parent / name).read_text("utf-8") for name in names)


# A component without a build step is one script, so its parts are joined here.
_SOURCE: dict[str, Any] = {
    "html": _read("viewer.html"),
    "css": _read("viewer.css"),
    "js": _read("svg.js", "layouts.js", "panel.js", "timeline.js", "network.js", "viewer.js"),
}


@dataclass(frozen=True)
class Panel:
    title: str
    colour: str
    trees: SentenceTrees


def tree_viewer(
    panels: Sequence[Panel], *, layer_name: str = "layer", default_layer: int | None = None
) -> None:
    """Draw `panels`, each set against the first. The layer and the layout live in the URL."""
    content = _content(panels)
    layers = content["layers"]
    view = {
        "layer": url.one_of(
            layer_name, layers, layers[len(layers) // 2] if default_layer is None else default_layer
        ),
        "layout": url.one_of("layout", _LAYOUTS),
        "edits": url.one_of("edits", [False, True]),
    }
    network = None
    if view["layout"] == "network":
        from core.charts.network import network_page  # pyvis imports IPython, which is slow

        network = network_page({panel.title: panel.trees for panel in panels}, layers[0])
    viewer = st.components.v2.component("tree_viewer", **_SOURCE)
    viewer(
        key=_KEY,
        data={"content": content, "view": view, "network": network},
        on_view_change=lambda: _keep(layer_name),
    )


def _keep(layer_name: str) -> None:
    if view := st.session_state[_KEY].view:
        url.put(layout=view["layout"], edits=view["edits"], **{layer_name: view["layer"]})


@st.cache_data(
    max_entries=32,
    show_spinner="Matching the trees…",
    hash_funcs={Panel: lambda panel: (panel.title, panel.colour, panel.trees.to_json())},
)
def _content(panels: Sequence[Panel]) -> dict[str, Any]:
    layers = common_layers([panel.trees for panel in panels])
    drawn: list[dict[str, Any]] = []
    for panel in panels:
        trees = panel.trees
        fields = {
            "title": panel.title,
            "colour": panel.colour,
            "text": trees.text,
            "signature": trees.signature,
            "tokens": trees.tokens,
            "heads": [trees.at(layer).tolist() for layer in layers],
            "json": trees.to_json(),
        }
        if drawn:
            alignment = align(panels[0].trees, trees, layers)
            fields["partners"] = alignment.partners.tolist()
            fields["ted"] = alignment.ted.tolist()
            fields["distance"] = alignment.ted_normalized.tolist()
        drawn.append(fields)
    return {"layers": layers, "panels": drawn}
