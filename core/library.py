"""Whole analyses in one call, for scripts and notebooks."""

import logging
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from .corpus import STARTER, Corpus, read_corpus
from .models.host import ModelHost
from .models.identity import ModelFacts, ModelRef
from .scoring import ScorerRef
from .store import Store
from .structure.sentence_trees import SentenceTrees
from .studies.comparison import Comparison
from .studies.comparison_request import ComparisonRequest
from .studies.geometry_request import GeometryRequest, GeometrySettings
from .studies.model_choice import FactsStudy, choose_model
from .studies.model_comparison import ModelComparison
from .studies.runner import Progress, run
from .studies.setup import Settings, Setup, choose_scorer
from .studies.structure import StructureStudy
from .studies.sweep import CONTROLS
from .studies.sweep_request import SweepRequest, SweepSettings
from .studies.work import Request

if TYPE_CHECKING:
    from .studies.containment import Geometry
    from .studies.dose_response import Sweep
    from .studies.metrics import Metrics

PathLike = str | os.PathLike[str]


def compare_languages(
    model: PathLike,
    corpus: Corpus | PathLike = STARTER,
    languages: Sequence[str] | None = None,
    *,
    controls: bool = False,
    limit: int | None = None,
    sample: int | None = None,
    seed: int = 0,
    special_tokens: bool = True,
    device: str = "auto",
    dtype: str = "auto",
    cache: PathLike | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Comparison:
    """Tree edit distances between `languages`, for each sentence and layer.

    The arguments are those of `glottoscope compare`. Only what the cache lacks is computed, and
    the model is not loaded if it lacks nothing. Warnings go to the "glottoscope" logger.
    """
    chosen = _corpus(corpus).select(languages, limit=limit, sample=sample, seed=seed)
    store = Store(cache)
    study = StructureStudy(choose_model(model, dtype, device, store), chosen, special_tokens)
    request = ComparisonRequest(study, controls=controls)
    _run(request, [study], store, ModelHost(device), on_progress)
    return Comparison.read(request, store)


def compare_models(
    model: PathLike,
    against: PathLike,
    corpus: Corpus | PathLike = STARTER,
    languages: Sequence[str] | None = None,
    *,
    controls: bool = False,
    limit: int | None = None,
    sample: int | None = None,
    seed: int = 0,
    special_tokens: bool = True,
    device: str = "auto",
    dtype: str = "auto",
    cache: PathLike | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> ModelComparison:
    """Tree edit distances between two models, for each sentence, language and layer.

    The models are in memory one after the other.
    """
    chosen = _corpus(corpus).select(languages, limit=limit, sample=sample, seed=seed)
    store = Store(cache)
    first, second = (choose_model(name, dtype, device, store) for name in (model, against))
    request = ComparisonRequest(StructureStudy(first, chosen, special_tokens), second, controls)
    _run(request, request.structures, store, ModelHost(device), on_progress)
    return ModelComparison.read(request, store)


def language_metrics(
    model: PathLike,
    corpus: Corpus | PathLike = STARTER,
    languages: Sequence[str] | None = None,
    *,
    limit: int | None = None,
    sample: int | None = None,
    seed: int = 0,
    special_tokens: bool = True,
    device: str = "auto",
    dtype: str = "auto",
    cache: PathLike | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    **options: Any,
) -> "Metrics":
    """Token counts, perplexity, cosine and L2, translation into English, and typology.

    `options` are the other options of `glottoscope metrics`, such as `metrics` and `prompt`.
    """
    from .studies.metrics import Metrics
    from .studies.metrics_request import MetricsRequest, MetricsSettings

    settings, whole = MetricsSettings(**options), _corpus(corpus)
    chosen = whole.select(languages, limit=limit, sample=sample, seed=seed)
    store, host = Store(cache), ModelHost(device)
    study = StructureStudy(choose_model(model, dtype, device, store), chosen, special_tokens)
    request = MetricsRequest(study, _facts(study.model, store, host), whole, settings)
    _run(request, [study], store, host, on_progress)
    metrics = Metrics.read(request, store)
    _warn(metrics.notes)
    return metrics


def sentence_trees(
    model: PathLike,
    text: str,
    *,
    special_tokens: bool = True,
    device: str = "auto",
    dtype: str = "auto",
    cache: PathLike | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> SentenceTrees:
    """The StructLens trees of one sentence, at every layer."""
    corpus = Corpus.typed(text)
    store = Store(cache)
    study = StructureStudy(choose_model(model, dtype, device, store), corpus, special_tokens)
    _run(study, [study], store, ModelHost(device), on_progress)
    [trees] = study.trees(store).values()
    return trees


def ablation_sweep(
    model: PathLike,
    pairs: str | Sequence[str] = (),
    *,
    corpus: Corpus | PathLike = STARTER,
    axis_corpus: Corpus | PathLike | None = None,
    controls: bool | Sequence[str] = False,
    device: str = "auto",
    dtype: str = "auto",
    cache: PathLike | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    **options: Any,
) -> "Sweep":
    """Translate from English with a language's axis removed, dose by dose.

    A pair is "target/axis". `controls` is True for all three, or their names. `options` are the
    other options of `glottoscope sweep`, such as `alphas`, `layers`, `scorer` and `limit`.
    """
    from .studies.dose_response import Sweep

    named = (CONTROLS if controls else ()) if isinstance(controls, bool) else controls
    settings = SweepSettings(pairs=pairs, controls=named, **options)
    store, host = Store(cache), ModelHost(device)
    setup = _set_up(model, dtype, corpus, axis_corpus, settings, store, host)
    request = SweepRequest(setup, settings, _scorer(settings, store))
    _warn(request.notes())
    run(request, store, host, on_progress=on_progress)
    study = request.study(store)
    assert study
    _warn(study.axes.unknown_notes(study.axis_languages, store))
    return Sweep.read(study, store, settings.split)


def language_geometry(
    model: PathLike,
    corpus: Corpus | PathLike = STARTER,
    languages: str | Sequence[str] = (),
    *,
    axis_corpus: Corpus | PathLike | None = None,
    device: str = "auto",
    dtype: str = "auto",
    cache: PathLike | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    **options: Any,
) -> "Geometry":
    """Project each language's sentence states onto each language's axis.

    `options` are the other options of `glottoscope geometry`, such as `families`, `states`,
    `probes` and `limit`.
    """
    settings = GeometrySettings(languages=languages, **options)
    store, host = Store(cache), ModelHost(device)
    setup = _set_up(model, dtype, corpus, axis_corpus, settings, store, host)
    scorer = _scorer(settings, store) if settings.probes else None
    request = GeometryRequest(setup, settings, scorer)
    _warn(request.notes())
    run(request, store, host, on_progress=on_progress)
    geometry = request.read(store)
    assert geometry
    _warn(geometry.notes)
    return geometry


def _scorer(settings: Settings, store: Store) -> ScorerRef:
    scorer, notes = choose_scorer(settings.scorer, settings.comet_python, store)
    _warn(notes)
    return scorer


def _set_up(
    model: PathLike,
    dtype: str,
    corpus: Corpus | PathLike,
    axis_corpus: Corpus | PathLike | None,
    settings: Settings,
    store: Store,
    host: ModelHost,
) -> Setup:
    whole = _corpus(corpus, settings.encoding)
    for_axes = None if axis_corpus is None else _corpus(axis_corpus, settings.encoding)
    ref = choose_model(model, dtype, host.device, store)
    return Setup(ref, _facts(ref, store, host), whole, for_axes, settings)


def _facts(model: ModelRef, store: Store, host: ModelHost) -> ModelFacts:
    finding = FactsStudy(model)
    if (facts := finding.read(store)) is None:
        run(finding, store, host)
        facts = finding.read(store)
    assert facts
    return facts


def _corpus(corpus: Corpus | PathLike, encoding: str = "utf-8") -> Corpus:
    return corpus if isinstance(corpus, Corpus) else read_corpus(corpus, encoding=encoding)


def _warn(notes: Sequence[str]) -> None:
    for note in notes:
        logging.getLogger("glottoscope").warning(note)


def _run(
    request: Request,
    studies: Sequence[StructureStudy],
    store: Store,
    host: ModelHost,
    on_progress: Callable[[Progress], None] | None,
) -> None:
    """Run `request`, with the notes of the `studies` that it makes trees for."""
    corpus = studies[0].corpus
    _warn(corpus.notes())
    run(request, store, host, record=not corpus.is_typed, on_progress=on_progress)
    for study in studies:
        _warn(study.notes(store))
