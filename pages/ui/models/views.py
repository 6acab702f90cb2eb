"""The Models page's figures."""

from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from glottoscope.core.charts import languages as charts
from glottoscope.core.charts.viewers import model_panels
from glottoscope.core.corpus import language_name
from glottoscope.core.figures.figure import short_names
from glottoscope.core.studies.compare.figures import ModelFigures
from glottoscope.core.studies.compare.model_results import ModelComparison
from glottoscope.core.studies.compare.step import ComparisonStep
from glottoscope.core.studies.compare.tables import distance_tables
from glottoscope.core.studies.trees.step import TreeStep

from ..languages import distances, length_views
from ..shell import url
from ..shell.stored import recalling
from ..shell.text import literal
from ..widgets.figures import Click, as_latex, downloads, layer_slider, pivot_box, show_figure
from ..widgets.sentence_list import Entry, sentence_list
from ..widgets.sentence_sources import model_trees, pick_sentence
from ..widgets.tree_viewer import tree_viewer

_ALL = "all"


def between(comparison: ModelComparison, wanted: int, bar: DeltaGenerator) -> None:
    figures = recalling(ModelFigures, comparison, wanted)
    with bar:
        layer = layer_slider(comparison)
        downloads(
            distances.tables(comparison) | {"agreement": ("Edge agreement", comparison.agreement)},
            as_latex(lambda: distance_tables(comparison)),
        )
    matched = comparison.matched_layers
    if matched[-1] != comparison.layers[-1]:
        first, second = map(literal, comparison.models)
        st.info(
            f"The models differ in depth. Layers are those of {first}, each against the nearest "
            f"relative depth of {second}: here, its layer {matched[layer]} of {matched[-1]}."
        )
    language = url.one_of("language", [_ALL, *comparison.languages])
    length_views.verdict(comparison, layer, None if language == _ALL else (language, language))

    left, right = st.columns(2)
    click = Click(
        charts.POINT,
        f"models-{language}-{layer}",
        lambda point: url.put(language=point["language_b"], layer=point["layer"]),
        "Click a point for its sentences.",
    )
    show_figure(figures.between(layer), left, click)
    with right:
        _sentences(comparison, layer)
    if comparison.has_controls:
        length_views.show_ranges(figures, layer)
    show_figure(figures.agreement(layer))


def _sentences(comparison: ModelComparison, layer: int) -> None:
    """A card with the sentences of one language or of all, by their distance."""
    tags = comparison.languages
    names = {_ALL: "All languages"} | {tag: language_name(tag) for tag in tags}
    with (card := st.card("Sentences", caption="Click a sentence for its trees.")):
        box = card.header_extras.selectbox
        chosen = url.choice(
            box, "Language", "language", names, label_visibility="collapsed", width=145
        )
        order = distances.order_switch(card)
        rows = comparison.language_sentences(tags if chosen == _ALL else [chosen], layer)

        def entry(row: dict[str, Any]) -> Entry:
            figure, sizes = distances.distance_of(row, comparison.unit)
            lines = [(row["language"], row["text_a"])]
            return {"figure": figure, "detail": f"No. {row['number']}\n{sizes}", "lines": lines}

        # The list reports one number for a click, which here stands for a sentence and a language.
        ids = rows["sentence"].to_numpy() * len(tags)
        ids = ids + pc.index_in(rows["language"], pa.array(tags)).to_numpy()
        rows = rows.rename_columns({"sentence": "number"}).append_column("sentence", [ids])
        rows = rows if order == "distant" else rows[::-1]
        clicked = sentence_list(rows, entry, key=f"sentences-{chosen}-{order}", height=480)
    if clicked is not None:
        _open_trees(tags[clicked % len(tags)], clicked // len(tags))


def side_by_side(comparison: ModelComparison, wanted: int, bar: DeltaGenerator) -> None:
    if not comparison.within:
        st.caption("Choose two or more languages to see each model's distances between them.")
        return
    if not comparison.within[0].layers:
        st.caption("The two models have no distances between these languages yet.")
        return
    languages, names, own = comparison.languages, short_names(*comparison.models), comparison.within
    with bar:
        layer = layer_slider(comparison)
        tables = enumerate(zip(names, own, strict=True), 1)
        downloads(
            {f"model-{n}": (f"Means of {literal(name)}", c.summary) for n, (name, c) in tables},
            as_latex(lambda: [table for each in own for table in distance_tables(each)]),
        )
    figures = recalling(ModelFigures, comparison, wanted)
    card = show_figure(figures.each_from_pivot(url.one_of("pivot", languages), layer))
    pivot_box(card.header_extras, languages)
    card = show_figure(figures.each_heatmap(layer))
    for name, at in comparison.landmarks.items():
        label = f"{name.capitalize()}: {at}"
        card.header_extras.button(label, on_click=url.put, kwargs={"layer": at})


def trees(comparison: ComparisonStep, bar: DeltaGenerator) -> list[TreeStep]:
    """One sentence in both models. Returns what it shows."""
    corpus = comparison.trees.corpus
    names = {tag: language_name(tag) for tag in corpus.languages}
    box = bar.selectbox
    language = url.choice(
        box, "Language", "language", names, label_visibility="collapsed", width=200
    )
    sentence = corpus.select([language]).take([pick_sentence(corpus, language)])
    steps = [replace(step, corpus=sentence) for step in comparison.structures]
    if not (found := model_trees(steps)):
        return []
    titles = short_names(*(step.model.label for step in steps))
    panels = model_panels(titles, found[0][language], found[1][language], comparison.trees.unit)
    tree_viewer(panels)
    return steps


def _open_trees(language: str, sentence: int) -> None:
    url.put(view="trees", language=language, sentence=sentence)
    st.rerun()
