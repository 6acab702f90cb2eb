"""The one figure that stands for a stored run on each page."""

import math
from dataclasses import replace

from ..charts import arcs
from ..runs.stored_run import StoredRun
from ..store import Store
from ..studies.compare.analysis import CompareAnalysis
from ..studies.compare.figures import DistanceFigures, ModelFigures
from ..studies.compare.model_results import ModelComparison
from ..studies.compare.results import Comparison
from ..studies.geometry.figures import GeometryFigures
from ..studies.geometry.results import Geometry
from ..studies.sweep.analysis import SweepAnalysis
from ..studies.sweep.figures import SweepFigures
from ..studies.sweep.results import Sweep
from .figure import Figure

_HEIGHT = 360


def headline(page: str, run: StoredRun, store: Store) -> Figure | None:
    """None while the run has no results for it."""
    figure = _trees(run, store) if page == "Trees" else _summary(page, run, store)
    if figure is None or not figure.charts:
        return None
    charts = [chart.properties(height=min(chart.height, _HEIGHT)) for chart in figure.charts]
    models = " and ".join(m.label.rpartition("/")[2] for m in (run.model, run.against) if m)
    about = f"{models} on {run.settings['corpus_name']}. {figure.about}"
    return replace(figure, charts=charts, about=about)


def _trees(run: StoredRun, store: Store) -> Figure | None:
    step = run.structure(run.kept(store))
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


def _summary(page: str, run: StoredRun, store: Store) -> Figure | None:
    if page == "Languages":
        comparison = Comparison.read(CompareAnalysis(run.structure(run.kept(store))), store)
        if not comparison.layers:
            return None
        layer = comparison.landmarks["middle"]
        return replace(DistanceFigures(comparison).heatmap(layer), about=f"Layer {layer}.")
    match results := run.results(store):
        case ModelComparison() if results.layers:
            return replace(ModelFigures(results).between(results.landmarks["middle"]), about="")
        case Geometry() if results.languages:
            return replace(GeometryFigures(results).identity(), about="")
        case Sweep() if results.sentences:
            request = run.request(store)
            assert isinstance(request, SweepAnalysis)
            step = request.step(store)
            if step and len((figures := SweepFigures(results, step)).own(step.pairs[0])):
                return replace(figures.doses(step.pairs[0]), about=f"Pair {step.pairs[0].name}.")
    return None
