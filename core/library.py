"""Whole analyses in one call, for scripts and notebooks."""

import logging
import os
from collections.abc import Callable, Sequence

from .corpus import STARTER, Corpus, read_corpus
from .models.host import ModelHost
from .store import Store
from .structure.sentence_trees import SentenceTrees
from .studies.comparison import Comparison, pair_count
from .studies.model_choice import choose_model
from .studies.runner import Progress, run
from .studies.structure import StructureStudy

PathLike = str | os.PathLike[str]
_logger = logging.getLogger("glottoscope")


def compare_languages(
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
) -> Comparison:
    """Tree edit distances between `languages`, for each sentence and layer.

    The arguments are those of `glottoscope compare`. Only what the cache lacks is computed, and
    the model is not loaded if it lacks nothing. Warnings go to the "glottoscope" logger.
    """
    whole = corpus if isinstance(corpus, Corpus) else read_corpus(corpus)
    chosen = whole.select(languages, limit=limit, sample=sample, seed=seed)
    pair_count(chosen)
    store = Store(cache)
    study = StructureStudy(choose_model(model, dtype, device, store), chosen, special_tokens)
    _run(study, store, device, on_progress)
    return Comparison.read(study, store)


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
    _run(study, store, device, on_progress)
    [trees] = study.trees(store).values()
    return trees


def _run(
    study: StructureStudy, store: Store, device: str, on_progress: Callable[[Progress], None] | None
) -> None:
    for note in study.corpus.notes():
        _logger.warning(note)
    run(study, store, ModelHost(device), record=not study.corpus.is_typed, on_progress=on_progress)
    for note in study.notes(store):
        _logger.warning(note)
