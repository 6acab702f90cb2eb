"""Listing a request as a run when it starts, with all that it takes to build it again."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, fields, replace
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple, Self

import pyarrow as pa

from ..corpus import Corpus
from ..corpus.holdout import ENGLISH
from ..engine.work import InTurn, Listed, Request, Step, signature_of
from ..errors import CorpusError
from ..keys import content_key
from ..store import Store
from ..store.history import run_rows, runs_with_corpora
from ..store.running import marked_running
from ..store.schema import RUN_CORPORA, RUNS, STUDIES
from ..studies.compare.analysis import CompareAnalysis
from ..studies.geometry.analysis import (
    GeometryAnalysis,
    SelectionSettings,
    own_families,
    reading_of,
    thesis_families,
)
from ..studies.geometry.step import GeometryStep
from ..studies.metrics.analysis import MetricsAnalysis
from ..studies.sweep.analysis import SweepAnalysis
from ..studies.translation.step import TranslationStep
from ..studies.trees.step import TreeStep

RunRequest = TreeStep | CompareAnalysis | MetricsAnalysis | GeometryAnalysis | SweepAnalysis
_KEPT_FIELDS = [f.name for f in fields(Corpus) if f.compare and f.name not in ("columns", "files")]


class Kept(NamedTuple):
    """The sentences that a run chose, and those of its axes."""

    corpus: Corpus
    axes: Corpus | None = None

    @classmethod
    def of(cls, request: RunRequest) -> Self:
        match request:
            case TreeStep():
                return cls(request.corpus)
            case CompareAnalysis():
                return cls(request.step.corpus)
            case MetricsAnalysis(structure=TreeStep(corpus=chosen)):
                with_english = request.translation.corpus if request.translation else chosen
                return cls(replace(with_english, sample_seed=chosen.sample_seed))
            case _:
                setup = request.setup
                return cls(_emptied_but(setup.evaluated, request.languages), setup.axes.corpus)

    @classmethod
    def parse(cls, contents: dict[str, str]) -> Self:
        return cls(**{role: _parsed(content) for role, content in contents.items()})

    def rows(self, run: str) -> pa.Table:
        """For the table `run_corpora`."""
        return pa.Table.from_pylist(
            [
                {"run": run, "role": role, "content": _written(corpus)}
                for role, corpus in self._asdict().items()
                if corpus
            ]
        )


def run_requests(request: Request) -> list[RunRequest]:
    """The parts of `request` that are runs. Typed sentences make none."""
    match request:
        case InTurn():
            return [each for part in request.requests for each in run_requests(part)]
        case CompareAnalysis(against=None, controls=False):
            return run_requests(request.step)
        case TreeStep() | CompareAnalysis() | MetricsAnalysis():
            return [] if Kept.of(request).corpus.is_typed else [request]
        case GeometryAnalysis() | SweepAnalysis():
            return [] if request.setup.whole.is_typed else [request]
    return []


def main_step(request: RunRequest, store: Store) -> Listed | None:
    """The step that signs its results, once the steps before it are complete."""
    if not isinstance(request, GeometryAnalysis | SweepAnalysis):
        return request
    steps: Iterator[Step] = request.steps(store)
    listed = (s for s in steps if isinstance(s, GeometryStep | TranslationStep) and s.settings)
    return next(listed, None)


def run_key(request: RunRequest) -> str:
    if isinstance(request, MetricsAnalysis):  # its own key changes with our version
        return content_key(
            request.structure.key, asdict(request.settings), Kept.of(request).corpus.digest
        )
    reading = _reading(request)
    return content_key(request.key, reading) if reading else request.key


def _reading(request: RunRequest, stored: Mapping[str, Any] = {}) -> dict[str, object]:
    """The settings that change its tables but not its work, where they are not the defaults.

    Those of a `stored` run go before its own.
    """
    if not isinstance(request, GeometryAnalysis | SweepAnalysis):
        return {}
    settings, usual = reading_of({**asdict(request.settings), **stored}), SelectionSettings()
    if isinstance(request, SweepAnalysis):
        return {} if settings.split == usual.split else {"split": settings.split}
    reading = {
        name: getattr(settings, name)
        for name in ("threshold", "select_by")
        if getattr(settings, name) != getattr(usual, name)
    }
    families = own_families(request.setup, settings)
    if families and families != thesis_families(request.languages):
        reading["families"] = families
    return reading


@contextmanager
def listed_run(request: Request, store: Store) -> Iterator[Callable[[], None]]:
    """Give a function that lists the runs of `request`. They are running until the block ends."""

    @cache
    def begin() -> None:
        for each in run_requests(request):
            key = listed_key(each, store)
            marks.enter_context(marked_running(store, key))
            _list(each, key, store)

    with ExitStack() as marks:
        yield begin


def listed_key(request: RunRequest, store: Store) -> str:
    """Its `run_key`, unless format 1 listed it already, by its main step."""
    known, key = runs_with_corpora(store), run_key(request)
    main = main_step(request, store) if known and key not in known else None
    if main and main.key in known:
        [stored] = [row["settings"] for row in run_rows(store) if row["run"] == main.key]
        if _reading(request, stored) == _reading(request):
            return main.key
    return key


def _list(request: RunRequest, key: str, store: Store) -> None:
    if not runs_with_corpora(store).get(key):
        model = (request.setup if hasattr(request, "setup") else request).model
        row = {
            "run": key,
            "methods": json.dumps(asdict(model.methods)),
            **_described(request, main_step(request, store)),
        }
        store.add({RUNS: [pa.Table.from_pylist([row])], RUN_CORPORA: [Kept.of(request).rows(key)]})


def _described(request: RunRequest, main: Listed | None) -> dict[str, object]:
    if not isinstance(request, GeometryAnalysis | SweepAnalysis):
        [row] = request.record()[STUDIES].drop_columns("study").to_pylist()
        against = request.against if isinstance(request, CompareAnalysis) else None
        return row | ({"against_revision": against.revision} if against else {})
    setup, corpus = request.setup, request.setup.evaluated
    settings = setup.listed(request.scorer)
    settings["sample"] = None if corpus.sample_seed is None else len(corpus)
    if isinstance(request, GeometryAnalysis):
        settings["languages"] = request.languages
    so_far = signature_of(setup.model, {"corpus": corpus.label, "n": len(corpus)})
    return {
        "kind": (GeometryStep if isinstance(request, GeometryAnalysis) else TranslationStep).kind,
        "model": setup.model.name,
        "revision": setup.model.revision,
        "settings": json.dumps(settings),
        "signature": main.signature if main else so_far,
        "created": datetime.now(UTC).replace(tzinfo=None),
    }


def _emptied_but(corpus: Corpus, languages: Collection[str]) -> Corpus:
    """The other languages stay, without text, as the families of a sweep depend on them."""
    used = {*languages}
    with suppress(CorpusError):
        used.add(corpus.match(ENGLISH))
    empty = {tag: (None,) * len(corpus) for tag in corpus.texts if tag not in used}
    return replace(corpus, texts={**corpus.texts, **empty})


def _written(corpus: Corpus) -> str:
    values = {name: getattr(corpus, name) for name in _KEPT_FIELDS}
    return json.dumps(values, default=dict)


def _parsed(content: str) -> Corpus:
    def with_tuples(values: dict[str, Any]) -> dict[str, Any]:
        return {name: tuple(v) if isinstance(v, list) else v for name, v in values.items()}

    values = json.loads(content, object_hook=with_tuples)
    return Corpus(**{name: values[name] for name in _KEPT_FIELDS if name in values})
