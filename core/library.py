"""Whole analyses in one call, for scripts and notebooks."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from .corpus import STARTER, Corpus
from .engine.engine import Engine, PathLike
from .engine.runner import Progress
from .models.host import ModelHost
from .store import Store
from .structure.sentence_trees import SentenceTrees
from .studies import analyses
from .studies.compare.model_results import ModelComparison
from .studies.compare.results import Comparison

if TYPE_CHECKING:
    from .engine.survey import Survey
    from .studies.geometry.results import Geometry
    from .studies.metrics.results import Metrics
    from .studies.sweep.results import Sweep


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
    trust_remote_code: bool = False,
    on_progress: Callable[[Progress], None] | None = None,
) -> Comparison:
    """Tree edit distances between `languages`, for each sentence and layer.

    The arguments are those of `glottoscope compare`. Only what the cache lacks is computed, and
    the model is not loaded if it lacks nothing. Warnings go to the "glottoscope" logger.
    """
    engine = _engine(cache, device, trust_remote_code)
    analysis = analyses.comparison(
        engine,
        model,
        controls=controls,
        corpus=corpus,
        languages=languages,
        limit=limit,
        sample=sample,
        seed=seed,
        special_tokens=special_tokens,
        dtype=dtype,
    )
    return engine.run(analysis, on_progress)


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
    trust_remote_code: bool = False,
    on_progress: Callable[[Progress], None] | None = None,
) -> ModelComparison:
    """Tree edit distances between two models, for each sentence, language and layer.

    The models are in memory one after the other.
    """
    engine = _engine(cache, device, trust_remote_code)
    analysis = analyses.comparison(
        engine,
        model,
        against=against,
        controls=controls,
        corpus=corpus,
        languages=languages,
        limit=limit,
        sample=sample,
        seed=seed,
        special_tokens=special_tokens,
        dtype=dtype,
    )
    comparison = engine.run(analysis, on_progress)
    assert isinstance(comparison, ModelComparison)
    return comparison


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
    trust_remote_code: bool = False,
    on_progress: Callable[[Progress], None] | None = None,
    **options: Any,
) -> "Metrics":
    """Token counts, perplexity, cosine and L2, translation into English, and typology.

    `options` are the other options of `glottoscope metrics`, such as `metrics` and `prompt`.
    """
    engine = _engine(cache, device, trust_remote_code)
    analysis = analyses.metrics(
        engine,
        model,
        corpus=corpus,
        languages=languages,
        limit=limit,
        sample=sample,
        seed=seed,
        special_tokens=special_tokens,
        dtype=dtype,
        **options,
    )
    return engine.run(analysis, on_progress)


def sentence_trees(
    model: PathLike,
    text: str,
    *,
    special_tokens: bool = True,
    device: str = "auto",
    dtype: str = "auto",
    cache: PathLike | None = None,
    trust_remote_code: bool = False,
    on_progress: Callable[[Progress], None] | None = None,
) -> SentenceTrees:
    """The StructLens trees of one sentence, at every layer."""
    engine = _engine(cache, device, trust_remote_code)
    analysis = analyses.trees(engine, model, text, special_tokens=special_tokens, dtype=dtype)
    return engine.run(analysis, on_progress)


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
    trust_remote_code: bool = False,
    on_progress: Callable[[Progress], None] | None = None,
    **options: Any,
) -> "Sweep":
    """Translate from English with a language's axis removed, dose by dose.

    A pair is "target/axis". `controls` is True for all three, or their names. `options` are the
    other options of `glottoscope sweep`, such as `alphas`, `layers`, `scorer` and `limit`.
    """
    engine = _engine(cache, device, trust_remote_code)
    options |= {"corpus": corpus, "axis_corpus": axis_corpus, "dtype": dtype}
    analysis = analyses.sweep(engine, model, pairs=pairs, controls=controls, **options)
    return engine.run(analysis, on_progress)


def language_geometry(
    model: PathLike,
    corpus: Corpus | PathLike = STARTER,
    languages: str | Sequence[str] = (),
    *,
    axis_corpus: Corpus | PathLike | None = None,
    device: str = "auto",
    dtype: str = "auto",
    cache: PathLike | None = None,
    trust_remote_code: bool = False,
    on_progress: Callable[[Progress], None] | None = None,
    **options: Any,
) -> "Geometry":
    """Project each language's sentence states onto each language's axis.

    `options` are the other options of `glottoscope geometry`, such as `families`, `states`,
    `probes` and `limit`.
    """
    engine = _engine(cache, device, trust_remote_code)
    options |= {"corpus": corpus, "axis_corpus": axis_corpus, "dtype": dtype}
    analysis = analyses.geometry(engine, model, languages=languages, **options)
    return engine.run(analysis, on_progress)


def run_study(
    study: PathLike,
    *,
    scheduler: str | None = None,
    workers: int | None = None,
    device: str = "auto",
    cache: PathLike | None = None,
    trust_remote_code: bool = False,
    comet_python: str | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    **replaced: Any,
) -> list[Any]:
    """Run a study file, or a shipped study by name, and write the files that it names.

    Returns each analysis's result, as the function for its command would. Other keywords, such
    as `model` or `limit`, replace the file's values.
    """
    from .cli.tasks import open_engine
    from .study_files.reading import read_study
    from .study_files.running import prepare

    entries, results = read_study(study, replaced), []
    with open_engine(cache, device, scheduler, workers, trust_remote_code) as engine:
        for task in prepare(entries, engine, comet_python):
            results.append(engine.run(task.analysis, on_progress))
            task.write(results[-1])
    return results


def survey_study(
    study: PathLike,
    *,
    device: str = "auto",
    cache: PathLike | None = None,
    trust_remote_code: bool = False,
    comet_python: str | None = None,
    **replaced: Any,
) -> list["Survey"]:
    """What each analysis of a study has stored and lacks, as `glottoscope run --dry-run` shows."""
    from .cli.tasks import open_engine
    from .engine.survey import survey
    from .study_files.reading import read_study
    from .study_files.running import prepare

    entries = read_study(study, replaced)
    with open_engine(cache=cache, device=device, trust_remote_code=trust_remote_code) as engine:
        return [survey(task.analysis, engine) for task in prepare(entries, engine, comet_python)]


def _engine(cache: PathLike | None, device: str, trust_remote_code: bool) -> Engine:
    return Engine(Store(cache), ModelHost(device), trust_remote_code=trust_remote_code)
