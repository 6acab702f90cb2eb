"""The Models page's figures."""

from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.charts import languages as charts
from core.charts.palette import series_colours
from core.corpus import language_name
from core.studies.comparison_request import ComparisonRequest
from core.studies.model_comparison import ModelComparison

from . import distances, figures, length_views, url
from .figures import clickable, downloads, layer_slider, resampled, sample_size
from .sentence_sources import model_trees, pick_sentence
from .text import literal
from .tree_viewer import Panel, tree_viewer


def between(comparison: ModelComparison, wanted: int, bar: DeltaGenerator) -> None:
    languages, summary, agreement = (
        comparison.languages,
        comparison.summary(),
        comparison.agreement(),
    )
    with bar:
        layer = layer_slider(comparison)
        downloads(
            distances.tables(comparison) | {"agreement": ("Edge agreement", comparison.agreement)}
        )
    count = sample_size(summary, comparison.complete, wanted)
    matched = comparison.matched_layers
    if matched[-1] != comparison.layers[-1]:
        first, second = map(literal, comparison.models)
        st.info(
            f"The models differ in depth. Layers are those of {first}, each against the nearest "
            f"relative depth of {second}: here, its layer {matched[layer]} of {matched[-1]}."
        )
    length_views.verdict(comparison, layer)
    ranked = charts.at_layer(summary, layer).sort_by([("mean", "descending")])
    language = url.one_of("language", ranked["language_a"].to_pylist())

    left, right = st.columns(2)
    caption = f"Click a point for its sentences. {resampled(summary)}. {count}."
    with left.card("Distance between the two models' trees", caption=caption):
        clickable(
            charts.layer_curves([summary], languages, [layer], narrow=True, clickable=True)[0],
            charts.POINT,
            f"models-{language}-{layer}",
            lambda point: url.put(language=point["language_b"], layer=point["layer"]),
        )
    with right:
        rows = comparison.pair_sentences(language, language, layer)
        distances.sentences(rows, (language, language), lambda n: _open_trees(language, n))
    if comparison.has_controls:
        length_views.ranges(comparison, layer, count)

    if not len(agreement):
        with st.card("Edge agreement"):
            st.caption("Not available: the two tokenizers cut no sentence into the same tokens.")
        return
    caption = (
        "The share of tokens with the same head in both, over the sentences that both cut into "
        f"the same tokens. Heads can differ at distance 0. "
        f"{sample_size(agreement, comparison.complete)}."
    )
    with st.card("Edge agreement", caption=caption):
        st.altair_chart(*charts.layer_curves([agreement], languages, [layer], "Same head"))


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
            {f"model-{n}": (f"Means of {literal(name)}", c.summary) for n, (name, c) in tables}
        )
    layers, means = (layer, comparison.matched_layers[layer]), [each.means() for each in own]
    count = sample_size(means[0], own[0].complete, wanted)

    pivot = url.one_of("pivot", languages)
    summaries = [each.summary(pivot) for each in own]
    caption = f"{resampled(summaries[0])}. {count}." if len(summaries[0]) else ""
    with (card := st.card(f"Distance from {language_name(pivot)}, by layer", caption=caption)):
        figures.pivot_box(card.header_extras, languages)
        if all(map(len, summaries)):
            figures.side_by_side(charts.layer_curves(summaries, languages, layers), names)

    caption = f"On one colour scale; brighter is more alike. {count}."
    with (card := st.card("Distance between languages", caption=caption)):
        for name, at in comparison.landmarks.items():
            label = f"{name.capitalize()}: {at}"
            card.header_extras.button(label, on_click=url.put, kwargs={"layer": at})
        panels = {
            f"{name}: layer {at}": charts.at_layer(rows, at)
            for name, at, rows in zip(names, layers, means, strict=True)
        }
        figures.side_by_side(charts.small_multiples(panels, languages))


def trees(request: ComparisonRequest, bar: DeltaGenerator) -> list[str]:
    """One sentence in both models. Returns the signatures of what it shows."""
    corpus = request.study.corpus
    names = {tag: language_name(tag) for tag in corpus.languages}
    box = bar.selectbox
    language = url.choice(
        box, "Language", "language", names, label_visibility="collapsed", width=200
    )
    sentence = corpus.select([language]).take([pick_sentence(corpus, language)])
    studies = [replace(study, corpus=sentence) for study in request.structures]
    if not (found := model_trees(studies)):
        return []
    first, second = (each[language] for each in found)
    titles = short_names(*(study.model.label for study in studies))
    if first.layers != second.layers:
        titles[1] += ", at the nearest relative depth"
        second = replace(second.at_depths_of(first), signature=f"{second.signature}|relative-depth")
    colours = series_colours(titles)
    tree_viewer([Panel(t, colours[t], own) for t, own in zip(titles, (first, second), strict=True)])
    return [study.signature for study in studies]


def short_names(first: str, second: str) -> list[str]:
    """Without their owners, and never the same."""
    names = [label.rpartition("/")[2] for label in (first, second)]
    return names if len(set(names)) == 2 else [f"{first} (first)", f"{second} (second)"]


def _open_trees(language: str, sentence: int) -> None:
    url.put(view="trees", language=language, sentence=sentence)
    st.rerun()
