"""The two viewers that redraw in the browser, for pages and reports alike: sources and content."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...corpus import language_name
from ...structure.alignment import align, common_layers
from ...structure.sentence_trees import SentenceTrees
from ..palette import series_colours
from ..word_diff import word_diff

if TYPE_CHECKING:
    from ...studies.sweep.results import Sweep
    from ...studies.translation.step import Pair


def _read(*names: str) -> str:
    return "\n".join((Path(__file__).parent / name).read_text("utf-8") for name in names)


# A component without a build step is one script, so its parts are joined here.
TREE_VIEWER: dict[str, Any] = {
    "html": _read("viewer.html"),
    "css": _read("viewer.css"),
    "js": _read("svg.js", "layouts.js", "panel.js", "timeline.js", "network.js", "viewer.js"),
}
DOSE_VIEWER: dict[str, Any] = {
    kind: _read(f"demonstration.{kind}") for kind in ("html", "css", "js")
}


@dataclass(frozen=True)
class Panel:
    title: str
    colour: str
    trees: SentenceTrees


def model_panels(names: Sequence[str], first: SentenceTrees, second: SentenceTrees) -> list[Panel]:
    """One sentence in two models, under the first's layers."""
    titles = list(names)
    if first.layers != second.layers:
        titles[1] += ", at the nearest relative depth"
        second = replace(second.at_depths_of(first), signature=f"{second.signature}|relative-depth")
    colours = series_colours(titles)
    return [Panel(t, colours[t], own) for t, own in zip(titles, (first, second), strict=True)]


def tree_content(panels: Sequence[Panel]) -> dict[str, Any]:
    """All layers of `panels`, each set against the first."""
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


def dose_content(results: "Sweep", pair: "Pair", rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """One sentence's `rows` of a sweep, by dose from 0."""
    from ...studies.sweep.results import FLAGS
    from ..ablation import output_name

    doses = []
    for row in rows:
        before, after = word_diff(rows[0]["output"], row["output"])
        scored = row["score"] is not None
        doses.append(
            {
                "alpha": row["alpha"],
                "label": f"{row['alpha']:g}",
                "before": before,
                "after": after,
                "score": f"{results.scorer} {row['score']:{results.digits}}" if scored else "",
                "change": f"{row['delta']:+{results.digits}}" if scored else "",
                "language": output_name(row["output_language"], row["empty"], row["repetitive"]),
                "astray": row["output_language"] != pair.target,
                "flags": [flag.replace("_", " ") for flag in FLAGS if row[flag]],
            }
        )
    removed = f"{language_name(pair.axis)} axis removed"
    return {"source": rows[0]["source"], "removed": removed, "doses": doses}
