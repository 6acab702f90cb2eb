"""A run in the cache, and its request, built again with no model, scorer or corpus file."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar

from ..corpus import Corpus, read_corpus
from ..engine.model_choice import FactsStep
from ..errors import CorpusError, GlottoscopeError
from ..methods import Methods
from ..models.identity import ModelFacts, ModelRef
from ..scoring import ScorerRef
from ..store import Store
from ..store.history import corpus_contents, manifest_behind, run_rows
from ..studies.compare.analysis import CompareAnalysis
from ..studies.geometry.analysis import (
    GeometryAnalysis,
    GeometrySettings,
    SelectionSettings,
    reading_of,
)
from ..studies.metrics.analysis import MetricsAnalysis, MetricsSettings
from ..studies.sweep.analysis import SweepAnalysis, SweepSettings
from ..studies.translation.setup import Settings, Setup
from ..studies.trees.step import TreeStep
from .listing import Kept, RunRequest, main_step

if TYPE_CHECKING:
    from ..studies.compare.results import Comparison
    from ..studies.geometry.results import Geometry
    from ..studies.metrics.results import Metrics
    from ..studies.sweep.results import Sweep

    Results = Comparison | Metrics | Geometry | Sweep

Values = TypeVar("Values", bound=Settings | MetricsSettings)
_FORMAT_2 = Methods(trees=1, states=1, generation=1, edits=1, outputs=1, scores=1)
_TITLES = {"geometry": "Geometry", "sweep": "Ablation"}
_OPTIONS = {
    "controls": "with controls",
    "length_controls": "with length controls",
    "probes": "with probes",
    "metrics": "other metrics",
}
_TEXT_DIGESTS = re.compile(r"\|(?:corpus|axes|references):.*?@(\w{8})(?=\|)")


@dataclass(frozen=True)
class StoredRun:
    key: str
    kind: str  # structure, comparison, metrics, geometry or sweep
    model: ModelRef
    against: ModelRef | None
    settings: Mapping[str, Any]
    signature: str  # as far as it was known at the start
    created: datetime  # UTC

    def __str__(self) -> str:
        return f"{self.short_key}  {self.title}: {self.subject}"

    @property
    def short_key(self) -> str:
        return self.key[:8]

    @property
    def title(self) -> str:
        """What it is about, which is the name of its page."""
        return _TITLES.get(self.kind, "Models" if self.against else "Languages")

    @property
    def revisions(self) -> set[str]:
        return {model.revision for model in (self.model, self.against) if model}

    @property
    def has_own_code(self) -> bool:
        return any(model.has_own_code for model in (self.model, self.against) if model)

    @property
    def has_axes(self) -> bool:
        return self.kind in ("geometry", "sweep")

    @property
    def subject(self) -> str:
        """Its models and corpus, without any path."""
        models = " against ".join(model.label for model in (self.model, self.against) if model)
        return f"{models} on {self.settings['corpus_name']}"

    @property
    def details(self) -> list[str]:
        settings, count = self.settings, self.settings["sentences"]
        pairs = [*settings.get("pairs", ()), *settings.get("presets", ())]
        return [
            f"{count:,} sentence{'s' * (count != 1)}{', sampled' * bool(settings['sample'])}",
            ", ".join(pairs or settings["languages"]),
            *(words for name, words in _OPTIONS.items() if settings.get(name)),
            *self._reading,
            self.model.dtype,
            f"{self.created:%Y-%m-%d %H:%M} UTC",
        ]

    @property
    def _reading(self) -> list[str]:
        """What tells it from a run of the same work under the default settings."""
        own, usual = reading_of(self.settings), SelectionSettings()
        families = (f if isinstance(f, str) else ",".join(f) for f in own.families)
        described = {
            "families": f"families {'; '.join(families)}",
            "threshold": f"threshold {own.threshold:g}",
            "select_by": f"selected by {own.select_by}",
            "split": f"split into {own.split}",
        }
        return [words for n, words in described.items() if getattr(own, n) != getattr(usual, n)]

    def scorer(self, comet_python: str | None = None) -> ScorerRef | None:
        """A program to run is never taken from the cache, which a bundle can write to."""
        if not (values := self.settings.get("scored_by")):
            return None
        return ScorerRef(**values | {"comet_python": comet_python})

    def kept(self, store: Store) -> Kept:
        """Its sentences. Format 1 did not keep them, so they are looked for, and checked."""
        if contents := corpus_contents(store, self.key):
            return Kept.parse(contents)
        for find in (self._from_files, self._from_manifest):
            with suppress(GlottoscopeError):
                main = main_step(request := self.request(store, find(store)), store)
                digests = _TEXT_DIGESTS.findall(self.signature)
                if main and _TEXT_DIGESTS.findall(main.signature) == digests:
                    return Kept.of(request)
        raise CorpusError(
            f"An earlier Glottoscope stored run {self.short_key} without its sentences, and "
            f"{self.settings['corpus_name']} or its axis corpus is gone or has changed. Put it "
            f"back as it was."
        )

    def request(
        self, store: Store, kept: Kept | None = None, comet_python: str | None = None
    ) -> RunRequest:
        """What was asked for. A run of the kind "structure" is a comparison without controls."""
        settings, kept = self.settings, kept or self.kept(store)
        if self.has_axes:
            # The kept sentences are the chosen ones already.
            chosen = dict.fromkeys(["limit", "sample", "complexity", "comet_python"])
            scorer = self.scorer(comet_python)
            if self.kind == "geometry":
                geometry = self._values(GeometrySettings, **chosen)
                return GeometryAnalysis(self._setup(store, kept, geometry), geometry, scorer)
            assert scorer
            sweep = self._values(SweepSettings, **chosen)
            return SweepAnalysis(self._setup(store, kept, sweep), sweep, scorer)
        step = self.structure(kept)
        if self.kind == "metrics":
            metrics = self._values(MetricsSettings, prompt=settings["english_prompt"])
            return MetricsAnalysis(step, self._facts(store), kept.corpus, metrics)
        if self.against or step.corpus.pairs:
            return CompareAnalysis(step, self.against, settings.get("length_controls", False))
        return step

    def structure(self, kept: Kept) -> TreeStep:
        """The step of its model's trees, for a run without axes."""
        corpus = kept.corpus.select(self.settings["languages"])
        return TreeStep(self.model, corpus, self.settings["special_tokens"])

    def results(self, store: Store) -> "Results | None":
        """As far as they are stored. None until the steps before its last are complete."""
        from ..studies.compare.model_results import ModelComparison
        from ..studies.compare.results import Comparison
        from ..studies.metrics.results import Metrics
        from ..studies.sweep.results import Sweep

        match request := self.request(store):
            case CompareAnalysis():
                return (ModelComparison if request.against else Comparison).read(request, store)
            case MetricsAnalysis():
                return Metrics.read(request, store)
            case GeometryAnalysis():
                return request.read(store)
            case SweepAnalysis() if step := request.step(store):
                return Sweep.read(step, store, request.settings.split)
        return None

    def _values(self, kind: type[Values], **changed: Any) -> Values:
        values = {**self.settings, **changed}
        return kind(**{f.name: values[f.name] for f in fields(kind) if f.name in values})

    def _setup(self, store: Store, kept: Kept, values: Settings) -> Setup:
        return Setup(self.model, self._facts(store), kept.corpus, kept.axes, values)

    def _facts(self, store: Store) -> ModelFacts:
        if (facts := FactsStep(self.model).read(store)) is None:
            raise GlottoscopeError(f"The configuration of {self.model.label} is not stored.")
        return facts

    def _from_files(self, store: Store) -> Kept:
        settings = self.settings
        whole, axes = self._read("corpus"), settings.get("axis_corpus")
        if self.has_axes:
            given = Kept(whole, self._read("axis_corpus") if axes else None)
            setup = self._setup(store, given, self._values(Settings))
            return Kept(setup.evaluated, setup.axes.corpus)
        if settings["sample"]:
            return Kept(whole.select(sample=settings["sample"], seed=settings["seed"]))
        return Kept(whole.select(limit=settings["sentences"]))

    def _read(self, name: str) -> Corpus:
        if not self.settings[name]:
            raise CorpusError("It was made in Python.")
        return read_corpus(self.settings[name], encoding=self.settings["encoding"])

    def _from_manifest(self, store: Store) -> Kept:
        settings, rows = self.settings, manifest_behind(store, self.signature)
        if not rows:
            raise CorpusError("It has no manifest of trees.")
        documents = {row["sentence"]: row["document"] for row in rows}
        texts = {(row["language"], row["sentence"]): row["text"] for row in rows}
        corpus = Corpus(
            settings["corpus_name"],
            {tag: tuple(texts.get((tag, n)) for n in documents) for tag in settings["languages"]},
            tuple(documents),
            tuple(documents.values()),
        )
        origin = {"source": settings["corpus"], "encoding": settings["encoding"]}
        return Kept(replace(corpus, sample_seed=settings["seed"], **origin))


def read_runs(store: Store) -> list[StoredRun]:
    """The latest first."""
    return [_stored_run(row) for row in run_rows(store)]


def named_runs(names: Sequence[str] | None, store: Store) -> list[StoredRun]:
    """The runs whose keys start with `names`, or with None all."""
    runs = read_runs(store)
    if names is None:
        return runs
    chosen = {}
    for name in names.split(",") if isinstance(names, str) else names:
        found = [run for run in runs if run.key.startswith(name.strip().lower())]
        if len(found) != 1:
            raise GlottoscopeError(
                f"{'Several runs have' if found else 'No run has'} a key that starts with "
                f"{name!r}. `glottoscope runs` lists them."
            )
        chosen[found[0].key] = found[0]
    return list(chosen.values())


def _stored_run(row: dict[str, Any]) -> StoredRun:
    settings, other = row["settings"], row["against_revision"]
    methods = Methods(**json.loads(row["methods"])) if row["methods"] else _FORMAT_2
    return StoredRun(
        row["run"],
        row["kind"],
        ModelRef(row["model"], row["revision"], settings["dtype"], methods=methods),
        other and ModelRef(settings["against"], other, settings["dtype"], methods=methods),
        settings,
        row["signature"],
        row["created"],
    )
