"""What a report shows of each kind of run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pyarrow.compute as pc

from ..charts.palette import language_colours
from ..charts.spec import specification
from ..charts.viewers import Panel, dose_content, model_panels, tree_content
from ..corpus import language_name
from ..figures.figure import Figure, short_names
from ..geometry.axes import second_half
from ..store import Store
from ..studies.compare.analysis import CompareAnalysis
from ..studies.compare.figures import DistanceFigures, ModelFigures
from ..studies.compare.model_results import ModelComparison
from ..studies.compare.results import Comparison
from ..studies.geometry.analysis import GeometryAnalysis
from ..studies.geometry.figures import GeometryFigures
from ..studies.geometry.results import Geometry
from ..studies.metrics import figures as metric_figures
from ..studies.metrics.analysis import KINDS
from ..studies.metrics.results import Metrics
from ..studies.sweep.analysis import SweepAnalysis
from ..studies.sweep.figures import SweepFigures
from ..studies.sweep.results import Sweep
from ..studies.translation.step import NONE, TranslationStep
from ..studies.trees.step import TreeStep
from .runs import Shown

_PIVOTS = 12


class Block(NamedTuple):
    """One place in the report, which shows one of its `views` at a time."""

    kind: str  # figure, trees or doses; the last two hold sentences
    views: Mapping[str, Any]  # by the name that the reader chooses
    chooser: str = ""  # what those are; "Layer" gets a slider
    start: int = 0
    wide: bool = False


def blocks(shown: Shown, store: Store, sentences: int) -> list[Block]:
    """With trees or translations of the first `sentences`."""
    request, results = shown.request, shown.results
    found: list[Block] = []
    match request, results:
        case TreeStep(), _:
            found = [_trees([request], store, sentences)]
        case CompareAnalysis(), ModelComparison():
            found = [*_models(results, len(request.step.corpus))]
            found.append(_trees(request.structures, store, sentences))
        case CompareAnalysis(), Comparison():
            found = [*_languages(results, len(request.step.corpus))]
            found.append(_trees(request.structures, store, sentences))
        case _, Metrics():
            found = [*_metrics(results)]
        case GeometryAnalysis(), Geometry():
            found = [*_geometry(results, request)]
        case SweepAnalysis(), Sweep() if step := request.step(store):
            found = [*_sweep(results, step, sentences)]
    return [block for block in found if block.views]


def _figure(figure: Figure, wide: bool = False) -> Block:
    return _figures({"": figure}, wide=wide)


def _figures(
    figures: Mapping[str, Figure], chooser: str = "", start: int = 0, wide: bool = False
) -> Block:
    views = {
        name: {"title": figure.title, "caption": figure.caption, "reading": figure.reading}
        | {"charts": [specification(chart) for chart in figure.charts]}
        for name, figure in figures.items()
        if figure.charts
    }
    wide = wide or any(len(figure.charts) > 1 for figure in figures.values())
    return Block("figure", views, chooser, start, wide)


def _languages(comparison: Comparison, wanted: int) -> Iterator[Block]:
    figures, layer = DistanceFigures(comparison, wanted), comparison.landmarks["middle"]
    pair = figures.pairs(layer)[0]
    yield _figures({str(k): figures.heatmap(k) for k in comparison.layers}, "Layer", layer)
    lengths = figures.against_length(pair, layer)
    yield _figure(replace(lengths, about=f"{comparison.length_effect(layer)} {lengths.about}"))
    pivots = comparison.languages[:_PIVOTS]
    curves = {language_name(tag): figures.from_pivot(tag, layer) for tag in pivots}
    yield _figures(curves, "From", wide=not comparison.has_controls)
    if comparison.has_controls:
        yield _figure(figures.control_curves(pair, layer))
        yield _figure(figures.control_ranges(layer))
    yield _figure(figures.landmarks())


def _models(comparison: ModelComparison, wanted: int) -> Iterator[Block]:
    figures, layer = ModelFigures(comparison, wanted), comparison.landmarks["middle"]
    yield _figure(figures.between(layer))
    yield _figure(figures.agreement(layer))
    if comparison.has_controls:
        yield _figure(figures.control_ranges(layer))
    if comparison.within and comparison.within[0].layers:
        yield _figure(figures.each_from_pivot(comparison.languages[0], layer))
        yield _figures({str(k): figures.each_heatmap(k) for k in comparison.layers}, "Layer", layer)


def _metrics(metrics: Metrics) -> Iterator[Block]:
    if "syntactic" in metrics.names:
        yield _figure(metric_figures.typology(metrics))
    if metrics.comparison:
        pivot = min(metrics.languages, key=lambda tag: tag != "en")
        layer = metrics.comparison.landmarks["middle"]
        for metric in filter(metrics.names.__contains__, KINDS["similarity"]):
            yield _figure(metric_figures.similarity(metric, [metrics], pivot, [layer]))
        glance = metrics.glance(pivot, layer)
        against = metric_figures.against_metrics(metrics, glance)
        yield _figures({figure.title: figure for figure in against}, "Metric")
        clusters = metric_figures.clusterings(metrics, glance)
        yield _figures({figure.title: figure for figure in clusters}, "Clustered")


def _geometry(geometry: Geometry, request: GeometryAnalysis) -> Iterator[Block]:
    figures, curves = GeometryFigures(geometry, len(request.setup.evaluated)), geometry.curves()
    axes = {language_name(tag): tag for tag in geometry.axis_languages}
    layer = second_half(geometry.layers[-1])[0]
    projections = {name: figures.projections(curves, tag) for name, tag in axes.items()}
    yield _figures(projections, "Axis", wide=True)
    yield from map(_figure, figures.selections(request.settings.select_by).values())
    yield _figure(figures.identity())
    yield _figure(figures.asymmetry(geometry.asymmetry()))
    yield from map(_figure, figures.probes())
    yield _figure(figures.state_map(layer, with_text=False), wide=True)
    yield _figures({name: figures.cosines(tag, layer) for name, tag in axes.items()}, "Axis")
    yield _figure(figures.stability(layer))


def _sweep(results: Sweep, step: TranslationStep, sentences: int) -> Iterator[Block]:
    figures = SweepFigures(results, step)
    pairs = {pair.name: pair for pair in step.pairs if len(figures.own(pair))}
    yield _figures({name: figures.doses(pair) for name, pair in pairs.items()}, "Pair", wide=True)
    for make in figures.against_controls, figures.cosines, figures.output_languages, figures.damage:
        yield _figures({name: make(pair) for name, pair in pairs.items()}, "Pair")
    if len(pairs) > 1:
        yield _figure(figures.all_pairs())
        yield _figure(figures.asymmetry())

    rows = results.rows().filter((pc.field("control") == NONE) | (pc.field("alpha") == 0))
    views = {}
    for name, pair in pairs.items():
        own = rows.filter((pc.field("target") == pair.target) & (pc.field("axis") == pair.axis))
        for number in sorted(own["sentence"].unique().to_pylist())[:sentences]:
            doses = own.filter(pc.field("sentence") == number).sort_by("alpha").to_pylist()
            views[f"{name} · {number} · {doses[0]['source']}"] = dose_content(results, pair, doses)
    yield Block("doses", views, "Translations of", wide=True)


def _trees(steps: Sequence[TreeStep], store: Store, sentences: int) -> Block:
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
