"""From options to analyses, for commands, the library and study files alike.

Each function refuses what it can without weights, and computes nothing. The options are the
library's.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..corpus import STARTER, Corpus
from ..corpus.holdout import ENGLISH
from ..engine.engine import Analysis, Engine, PathLike, warn
from ..errors import GlottoscopeError
from ..store.structure import layer_count
from ..structure.sentence_trees import SentenceTrees
from .compare.analysis import CompareAnalysis
from .compare.model_results import ModelComparison
from .compare.results import Comparison
from .geometry.analysis import GeometryAnalysis, GeometrySettings
from .sweep.analysis import SweepAnalysis, SweepSettings
from .translation.setup import Settings, Setup, choose_scorer
from .translation.step import CONTROLS
from .trees.step import TreeStep
from .values import whole_number

if TYPE_CHECKING:
    from .geometry.results import Geometry
    from .metrics.analysis import MetricsAnalysis
    from .metrics.results import Metrics
    from .sweep.results import Sweep

_CHOICE = ("languages", "limit", "sample", "seed")


def trees(
    engine: Engine, model: PathLike, text: str, *, special_tokens: bool = True, dtype: str = "auto"
) -> Analysis[TreeStep, SentenceTrees]:
    corpus = Corpus.typed(text)
    step = TreeStep(engine.model(model, dtype), corpus, special_tokens)

    def read() -> SentenceTrees:
        warn(step.notes(engine.store))
        [found] = step.trees(engine.store).values()
        return found

    return Analysis(step, [step.model], read, listed=False)


def comparison(
    engine: Engine,
    model: PathLike,
    *,
    against: PathLike | None = None,
    controls: bool = False,
    corpus: Corpus | PathLike = STARTER,
    encoding: str = "utf-8",
    special_tokens: bool = True,
    dtype: str = "auto",
    **choice: Any,
) -> Analysis[CompareAnalysis, Comparison]:
    """With `against`, its result is a `ModelComparison`."""
    chosen = engine.corpus(corpus, encoding, choice.get("languages")).select(**choice)
    step = TreeStep(engine.model(model, dtype), chosen, special_tokens)
    other = None if against is None else engine.model(against, dtype)
    request = CompareAnalysis(step, other, controls)

    def read() -> Comparison:
        warn(note for each in request.structures for note in each.notes(engine.store))
        return (ModelComparison if other else Comparison).read(request, engine.store)

    models = [each.model for each in request.structures]
    return Analysis(request, models, read, chosen.notes(), chosen.files, not chosen.is_typed)


def metrics(
    engine: Engine,
    model: PathLike,
    *,
    corpus: Corpus | PathLike = STARTER,
    encoding: str = "utf-8",
    special_tokens: bool = True,
    dtype: str = "auto",
    **options: Any,
) -> Analysis["MetricsAnalysis", "Metrics"]:
    from .metrics.analysis import MetricsAnalysis, MetricsSettings
    from .metrics.results import Metrics

    choice = {name: options.pop(name) for name in _CHOICE if name in options}
    settings = MetricsSettings(**options)
    whole = engine.corpus(corpus, encoding, choice.get("languages"))
    chosen = whole.select(**choice)
    step = TreeStep(engine.model(model, dtype), chosen, special_tokens)
    request = MetricsAnalysis(step, engine.facts(step.model), whole, settings)
    _ = request.translation  # refuses a prompt or a style that the model cannot take

    def read() -> Metrics:
        found = Metrics.read(request, engine.store)
        warn([*step.notes(engine.store), *found.notes])
        return found

    return Analysis(request, [step.model], read, chosen.notes(), whole.files, not chosen.is_typed)


def geometry(
    engine: Engine,
    model: PathLike,
    *,
    corpus: Corpus | PathLike = STARTER,
    axis_corpus: Corpus | PathLike | None = None,
    dtype: str = "auto",
    **options: Any,
) -> Analysis[GeometryAnalysis, "Geometry"]:
    settings = GeometrySettings(**options)
    setup, files = _set_up(engine, model, dtype, corpus, axis_corpus, settings)
    scorer, notes = None, list[str]()
    if settings.probes:
        scorer, notes = choose_scorer(settings.scorer, settings.comet_python, engine.store)
    request = GeometryAnalysis(setup, settings, scorer)

    def read() -> "Geometry":
        found = request.read(engine.store)
        assert found
        warn(found.notes)
        return found

    return Analysis(request, [setup.model], read, [*notes, *request.notes()], files)


def sweep(
    engine: Engine,
    model: PathLike,
    *,
    corpus: Corpus | PathLike = STARTER,
    axis_corpus: Corpus | PathLike | None = None,
    controls: bool | Sequence[str] = False,
    edited_trees: int = 0,
    dtype: str = "auto",
    **options: Any,
) -> Analysis[SweepAnalysis, "Sweep"]:
    from .sweep.edited_trees import FirstEditedTrees
    from .sweep.results import Sweep

    shown = whole_number(edited_trees, "edited_trees", least=0)
    named = (CONTROLS if controls else ()) if isinstance(controls, bool) else controls
    settings = SweepSettings(controls=named, **options)
    setup, files = _set_up(engine, model, dtype, corpus, axis_corpus, settings)
    scorer, notes = choose_scorer(settings.scorer, settings.comet_python, engine.store)
    request = SweepAnalysis(setup, settings, scorer)

    def read() -> Sweep:
        step = request.step(engine.store)
        assert step
        warn(step.axes.unknown_notes(step.axis_languages, engine.store))
        return Sweep.read(step, engine.store, settings.split)

    ahead = FirstEditedTrees(request, shown) if shown else None
    notes += request.notes()
    return Analysis(request, [setup.model], read, notes, files, afterwards=ahead)


def check_layer(engine: Engine, step: TreeStep, layer: int) -> None:
    """Refuse a layer that the study's trees will not have."""
    layers = layer_count(engine.store, step.manifest)
    if not layers:
        from ..models.loading import load_skeleton

        layers = len(load_skeleton(step.model).reader.blocks) + 1
    if layer >= layers:
        raise GlottoscopeError(
            f"There is no layer {layer}: {step.model.label} has layers 0 to {layers - 1}."
        )


def _set_up(
    engine: Engine,
    model: PathLike,
    dtype: str,
    corpus: Corpus | PathLike,
    axis_corpus: Corpus | PathLike | None,
    settings: Settings,
) -> tuple[Setup, list[Path]]:
    """The setup, and the files of its corpora."""
    how = settings.encoding, [ENGLISH]  # the setup adds the other languages that it needs
    whole = engine.corpus(corpus, *how)
    for_axes = None if axis_corpus is None else engine.corpus(axis_corpus, *how)
    ref = engine.model(model, dtype)
    files = [*whole.files, *(for_axes.files if for_axes else ())]
    return Setup(ref, engine.facts(ref), whole, for_axes, settings), files
