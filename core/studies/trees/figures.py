"""Trees as a figure, and as a block of a report."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...charts import arcs
from ...charts.palette import language_colours
from ...charts.viewers import Panel, model_panels, tree_content
from ...corpus import language_name
from ...figures.blocks import Block
from ...figures.figure import Figure, short_names
from ...store import Store
from .step import TreeStep


def first_trees(step: TreeStep, store: Store) -> Figure | None:
    """The first sentence in two languages, at the middle layer."""
    languages = list(step.corpus.languages)
    first = replace(step, corpus=step.corpus.select(languages[:2], limit=1))
    if not (trees := {tag: own for (_, tag), own in first.trees(store).items()}):
        return None
    layer = math.ceil(next(iter(trees.values())).layers[-1] / 2)
    rows = arcs.token_rows(trees, layer)
    return Figure(
        f"trees-layer-{layer}",
        "Trees",
        "An arc joins a token to its head, the earlier token that it hangs from.",
        [arcs.arc_diagram(rows, tag, languages) for tag in trees],
        rows,
        f"Layer {layer}.",
    )


def tree_block(steps: Sequence[TreeStep], store: Store, sentences: int) -> Block:
    """Each sentence in all languages or, for two models, each of its languages in both."""
    corpus, views = steps[0].corpus, {}
    colours = language_colours(corpus.languages)
    rows = range(min(sentences, len(corpus)))
    found = [replace(s, corpus=corpus.take(rows)).trees(store) if rows else {} for s in steps]
    for number in corpus.sentences[:sentences]:
        stored = [tag for tag in corpus.languages if all((number, tag) in each for each in found)]
        if len(steps) == 1 and stored:
            panels = [Panel(language_name(t), colours[t], found[0][number, t]) for t in stored]
            views[f"{number} · {panels[0].trees.text}"] = _content(panels)
        for tag in stored if len(steps) == 2 else ():
            first, second = (each[number, tag] for each in found)
            names = short_names(*(step.model.label for step in steps))
            views[f"{number} · {tag} · {first.text}"] = _content(model_panels(names, first, second))
    return Block("trees", views, "Trees of", wide=True)


def _content(panels: Sequence[Panel]) -> dict[str, Any]:
    content = tree_content(panels)
    for panel in content["panels"]:
        del panel["json"]  # it would double the size
    return content
