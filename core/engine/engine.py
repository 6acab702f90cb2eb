"""Where analyses are kept and run. A command, a library call or a study file has one engine."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from ..corpus import Corpus, read_corpus
from ..models.host import ModelHost
from ..models.identity import ModelFacts, ModelRef
from ..store import Store
from .model_choice import FactsStep, choose_model
from .runner import Progress, run
from .work import Request, Workers

PathLike = str | os.PathLike[str]
OnProgress = Callable[[Progress], None] | None
Result = TypeVar("Result", covariant=True)
Kind = TypeVar("Kind", bound=Request, covariant=True)


@dataclass(frozen=True)
class Analysis(Generic[Kind, Result]):
    """A request that has passed its checks, and how to read its results once it has run."""

    request: Kind
    models: Sequence[ModelRef]
    read: Callable[[], Result]
    notes: Sequence[str] = ()  # what can be said before any work
    files: Sequence[Path] = ()  # of its corpora, which no output may replace
    listed: bool = True
    afterwards: Request | None = None  # more to store, which `read` does not need


@dataclass(frozen=True)
class Engine:
    """It keeps one model loaded, and looks up each model and corpus once."""

    store: Store
    host: ModelHost
    workers: Workers | None = None
    trust_remote_code: bool = False  # whether a model's own code may run
    _models: dict[tuple[PathLike, str], ModelRef] = field(default_factory=dict)
    _corpora: dict[tuple[PathLike, str, str], Corpus] = field(default_factory=dict)

    def model(self, name: PathLike, dtype: str) -> ModelRef:
        dtype = self.host.precision(dtype)
        if (name, dtype) not in self._models:
            self._models[name, dtype] = choose_model(
                name, dtype, self.host.device, self.store, trust_remote_code=self.trust_remote_code
            )
        return self._models[name, dtype]

    def facts(self, model: ModelRef) -> ModelFacts:
        finding = FactsStep(model)
        if (facts := finding.read(self.store)) is None:
            run(finding, self.store, self.host)
            facts = finding.read(self.store)
        assert facts
        return facts

    def corpus(
        self,
        source: Corpus | PathLike,
        encoding: str = "utf-8",
        languages: Sequence[str] | None = None,
    ) -> Corpus:
        if isinstance(source, Corpus):
            return source
        if (key := (source, encoding, repr(languages))) not in self._corpora:
            self._corpora[key] = read_corpus(source, encoding=encoding, languages=languages)
        return self._corpora[key]

    def compute(self, request: Request, on_progress: OnProgress, *, listed: bool = True) -> None:
        store, host, workers = self.store, self.host, self.workers
        run(request, store, host, record=listed, on_progress=on_progress, workers=workers)

    def run(self, analysis: Analysis[Request, Result], on_progress: OnProgress = None) -> Result:
        warn(analysis.notes)
        self.compute(analysis.request, on_progress, listed=analysis.listed)
        if analysis.afterwards:
            self.compute(analysis.afterwards, on_progress, listed=False)
        return analysis.read()


def warn(notes: Iterable[str]) -> None:
    for note in notes:
        logging.getLogger("glottoscope").warning(note)
