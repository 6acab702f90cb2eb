"""The Models page for a series: a measure from model to model, and one sentence's trees."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from glottoscope.core.charts.series import PICKED
from glottoscope.core.charts.viewers import series_panels
from glottoscope.core.corpus import language_name
from glottoscope.core.errors import ModelError
from glottoscope.core.models.identity import ModelRef
from glottoscope.core.models.names import Name
from glottoscope.core.models.series import Member, checkpoints, expanded, members
from glottoscope.core.studies.compare.settings import CompareSettings
from glottoscope.core.studies.listing import member_role, models_title, studied
from glottoscope.core.studies.measures import Pair
from glottoscope.core.studies.sentence.analysis import SentenceAnalysis
from glottoscope.core.studies.series.analysis import SeriesAnalysis
from glottoscope.core.studies.series.figures import SeriesFigures, pair_name
from glottoscope.core.studies.series.results import Series
from glottoscope.core.studies.trees.step import TOKEN, WORD, TreeStep

from ..languages import metric_views
from ..runs.keeping import offer_to_keep
from ..settings.choice import Choice
from ..settings.opened_run import SERIES_VIEWS, OpenedRun
from ..shell import url
from ..shell.engine import store
from ..shell.progress import offer
from ..shell.stored import read_once
from ..shell.text import literal, show_notes, show_signature, show_warnings
from ..widgets import reproduce
from ..widgets.figures import Click, as_latex, downloads, layer_slider, pivot_box, show_figure
from ..widgets.sentence_list import Entry, sentence_list
from ..widgets.sentence_sources import model_trees, pick_sentence
from ..widgets.tree_viewer import tree_viewer
from ..words import linking

_VIEWS = {"shared": "Shared structure", "between": "Tree distance", "metrics": "Other metrics"}
_HELP = (
    "One on each line, in order: a Hub id, a folder, or a folder of checkpoint-N folders. "
    "LABEL=MODEL names one, as in step-0=MODEL for the model that training began from."
)
_BOX: dict[str, Any] = {"label_visibility": "collapsed"}


def is_wanted(choice: Choice) -> bool:
    """Draws the sidebar's choice between two models and a series."""
    if isinstance(choice, OpenedRun):
        return bool(choice.run.settings.series)
    usual = "series" if url.text("series") or checkpoints(choice.values["model"]) else "two"
    kinds = {"two": "Two models", "series": "A series"}
    return url.segments(choice.below_model, "Compare", "of", kinds, usual) == "series"


def show(choice: Choice, heading: DeltaGenerator, bar: DeltaGenerator) -> None:
    opened = choice if isinstance(choice, OpenedRun) else None
    own = [SERIES_VIEWS[opened.run.settings.command]] if opened else _VIEWS
    view = url.segments(bar, "View", "view", {v: _VIEWS[v] for v in own} | {"trees": "Trees"})
    if opened:
        models = opened.run.models
    elif len(names := _listed(choice)) < 2:
        st.info("Add further models in the sidebar, or give a folder of checkpoints as the model.")
        return
    else:
        first = next(iter(names.values()))
        choice = replace(choice, values={**choice.values, "model": first, "series": names})
        models = {
            member_role(number): replace(
                choice.sources.model("model", name, choice.values["dtype"]), alias=label
            )
            for number, (label, name) in enumerate(names.items())
        }
    subject = f"{models_title(models)} on {choice.corpus.name}: {choice.size}"
    heading.caption(literal(subject))
    if view == "trees":
        _trees(choice, studied(models), bar)
        return
    analysis = opened.analysis if opened else _analysis(choice, view, bar)
    found = read_once(analysis.results)
    # A container of its own keeps the charts in place when the job ends.
    with st.container():
        if not (found and found.complete):
            hint = "It runs in the background, with one model in memory at a time."
            offer(analysis, subject, "Measure the series", hint)
        show_warnings(analysis.warnings(found, store()) if found else [])
    if found and found.measures:
        _measures(analysis, found, bar)
        show_signature(found.signature)
    show_notes(analysis.notes())
    reproduce.show([analysis])


def _listed(choice: Choice) -> dict[str, str]:
    """Draws the sidebar's further models. Returns all models' names by their labels."""
    with choice.below_model:
        text = url.bound(st.text_area, "Further models", "series", url.text("series"), help=_HELP)
        about = "The first model's architecture, untrained, with seed 0."
        control = url.switch("Add random weights as a control", "random", help=about)
    lines = [*filter(str.strip, text.split("\n"))]
    try:
        series = [*members(lines)] if lines else []
    except ValueError as error:
        raise ModelError(f"In the further models, {error}.") from error
    names = {name for _, name in series}
    if (first := choice.values["model"]) not in names:
        series.insert(0, Member("", first))
    if control and (untrained := str(Name.of(series[0].name)._replace(seed=0))) not in names:
        series.append(Member("", untrained))
    return expanded(series)


def _analysis(choice: Choice, view: str, bar: DeltaGenerator) -> Any:
    if view == "shared":
        return linking.analyses_of(choice, ["series"], bar)[0]
    if view == "metrics":
        return metric_views.asked_for(choice, ["series"], bar)[0]
    with choice.below_model:
        about = "With a model here, distances are from its trees, and not between languages."
        against = url.line("Against", "reference", placeholder="Optional", help=about).strip()
    return choice.build(CompareSettings, model=choice.values["series"], against=against or None)


def _measures(analysis: SeriesAnalysis, series: Series[Any], bar: DeltaGenerator) -> None:
    titles = {name: measure.title for name, measure in series._measures.items()}
    pivot = url.one_of("pivot", series.languages, analysis.pivot)
    figures = SeriesFigures(series, url.one_of("measure", series.measures), pivot)
    with bar:
        layer = layer_slider(series) if figures.has_layers else 0
        tables = {
            "rows": ("Every sentence and layer", series.rows),
            "summary": ("Figures and intervals", series.summary),
            "differences": ("Differences from the first model", series.differences),
        }
        downloads(tables, as_latex(lambda: analysis.tables(series), "Its tables"))
    model = url.one_of("member", series.models, [series.models[0], *figures.axis.steps][-1])
    pairs = {pair[1]: pair for pair in figures.pairs}
    pair = pairs.get(url.text("language")) or next(iter(figures.pairs), None)
    chosen, hint = (
        f"{series.models.index(model)}-{pair}-{layer}",
        "Click on the left for sentences.",
    )

    def pick(mark: Mapping[str, Any]) -> None:
        names = {"label": "member", "language_b": "language", "first_layer": "layer"}
        url.put(**{names[field]: mark[field] for field in names if field in mark})

    card = show_figure(figures.by_model(layer), click=Click(PICKED, f"models-{chosen}", pick, hint))
    url.choice(card.header_extras.selectbox, "Measure", "measure", titles, width=220, **_BOX)
    if not pair or pair[0] != pair[1]:
        pivot_box(card.header_extras, sorted(series.languages, key=analysis.pivot.__ne__), "With")
    if not pair:
        return
    if figures.has_layers:
        card = show_figure(
            figures.by_depth(pair), click=Click(PICKED, f"depths-{chosen}", pick, hint)
        )
        names = {tag: pair_name(own) for tag, own in pairs.items()}
        url.choice(card.header_extras.selectbox, "Pair", "language", names, width=220, **_BOX)
    _sentences(series, figures.measure, model, pair, layer)


def _sentences(series: Series[Any], measure: str, model: str, pair: Pair, layer: int) -> None:
    about = f"{pair_name(pair)}, with the largest difference from {series.models[0]} first."
    with (card := st.card("Sentences", caption=f"{literal(about)} Click one for its trees.")):
        box = card.header_extras.selectbox
        url.choice(box, "Model", "member", series.models, model, width=220, **_BOX)
        rows = series.changed_sentences(measure, model, *pair, layer)
        if not len(rows):
            st.caption("Single sentences have no difference in this measure.")
            return
        digits, sides = series._measures[measure].digits, dict(zip(pair, "ab", strict=True))

        def entry(row: dict[str, Any]) -> Entry:
            change = f"{row['first_value']:{digits}} → {row['value']:{digits}}"
            return {
                "figure": f"{row['difference']:+{digits}}",
                "detail": f"No. {row['sentence']}\n{change}",
                "lines": [(tag, row[f"text_{side}"]) for tag, side in sides.items()],
            }

        clicked = sentence_list(rows, entry, key=f"changed-{measure}", height=420)
    if clicked is not None:
        stop = series.models.index(model)
        url.put(view="trees", language=pair[1], sentence=clicked, layer=layer, stop=stop)
        st.rerun()


def _trees(choice: Choice, models: Sequence[ModelRef], bar: DeltaGenerator) -> None:
    """One sentence's tree at one layer, with a slider over the models."""
    corpus = choice.corpus
    names = {tag: language_name(tag) for tag in corpus.languages}
    language = url.choice(bar.selectbox, "Language", "language", names, width=140, **_BOX)
    unit = url.segments(bar, "Nodes", "nodes", {WORD: "Words", TOKEN: "Tokens"})
    sentence = corpus.select([language]).take([pick_sentence(corpus, language)])
    special = choice.values["special_tokens"]
    steps = [TreeStep(model, sentence, special, unit, distances=False) for model in models]
    if not (found := model_trees(steps)):
        return
    trees = {model.label: own[language] for model, own in zip(models, found, strict=True)}
    if len({own.tokens for own in trees.values()}) > 1:
        st.info("These models cut the sentence into different tokens. Choose *Words*, above.")
        return
    with bar:
        layer = layer_slider(found[0][language])
    panels = series_panels(trees, layer, unit)
    tree_viewer(panels, layer_name="stop", default_layer=len(trees) - 1, stops=[*trees])
    show_signature(panels[1].trees.signature)
    if isinstance(choice, OpenedRun):
        offer_to_keep([choice.analysis])
    else:
        offer_to_keep([SentenceAnalysis.of(step, sentence, choice.sources) for step in steps])
