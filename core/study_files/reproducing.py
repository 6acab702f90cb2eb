"""From a request back to the entries that make it."""

import os
from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any

from ..cli.entries import Entry, defaults, parameters
from ..corpus import Corpus
from ..errors import CorpusError
from ..models.identity import ModelRef
from ..runs.listing import RunRequest
from ..scoring import ScorerRef
from ..studies.compare.analysis import CompareAnalysis
from ..studies.geometry.analysis import GeometryAnalysis
from ..studies.metrics.analysis import MetricsAnalysis, MetricsSettings
from ..studies.sweep.analysis import SweepAnalysis
from ..studies.translation.step import CONTROLS
from ..studies.trees.step import TreeStep

# Defaults that another machine could fill in otherwise, or that a reader would miss.
_ALWAYS = ("model", "corpus")


def entries_of(request: RunRequest, listed: Mapping[str, Any] | None = None) -> list[Entry]:
    """With the commit, the precision and the scorer that `request` came to.

    A `TreeStep` gives the trees of each of its texts. A stored run's request holds only the
    chosen sentences, so it needs the settings that the run was `listed` with.
    """
    match request:
        case TreeStep():
            texts = dict.fromkeys(request.manifest["text"].to_pylist())
            own = _model(request.model) | {"special_tokens": request.special_tokens}
            return [_entry("trees", own | {"text": text}) for text in texts]
        case CompareAnalysis():
            own = {"against": request.against and _pinned(request.against)}
            own |= _structure(request.step) | {"controls": request.controls}
            return [_entry("compare", {"model": None} | own)]
        case MetricsAnalysis():
            own = _changed(request.settings, MetricsSettings())
            return [_entry("metrics", _structure(request.structure) | own)]
    return [_with_axes(request, listed or request.setup.listed(request.scorer))]


def models_of(request: RunRequest) -> list[ModelRef]:
    if isinstance(request, GeometryAnalysis | SweepAnalysis):
        return [request.setup.model]
    against = request.against if isinstance(request, CompareAnalysis) else None
    return [request.model, *filter(None, [against])]


def without_folders(entry: Entry) -> Entry:
    """For readers who are not to learn this machine's paths."""
    paths = [
        k for k in ("model", "against", "corpus", "axis_corpus", "scorer") if k in entry.options
    ]
    names = {k: os.path.basename(v) for k in paths if os.path.isabs(v := entry.options[k])}
    return Entry(entry.command, {**entry.options, **names})


def _with_axes(request: GeometryAnalysis | SweepAnalysis, listed: Mapping[str, Any]) -> Entry:
    setup, settings = request.setup, request.settings
    own = _model(setup.model) | {"corpus": _source(setup.whole)}
    if listed["axis_corpus"] == "":
        raise CorpusError("Its axis corpus was made in Python, so no command can read it.")
    own |= {name: listed[name] for name in ("axis_corpus", "limit", "sample", "complexity")}
    usual = {field.name: field.default for field in fields(settings)}
    own |= {name: value for name, value in _changed(settings, usual).items() if name not in own}
    own["scorer"] = request.scorer and _pinned(request.scorer)
    own["families"] = [f.split(",") if isinstance(f, str) else f for f in settings.families]
    if isinstance(request, GeometryAnalysis):
        return _entry("geometry", own)
    named = own.pop("controls", ())
    own |= {"controls": True} if {*named} == {*CONTROLS} else {"control": named}
    return _entry("sweep", own)


def _structure(step: TreeStep) -> dict[str, Any]:
    corpus = step.corpus
    own = _model(step.model) | {"special_tokens": step.special_tokens}
    own |= {"corpus": _source(corpus), "encoding": corpus.encoding, "languages": corpus.languages}
    if corpus.sample_seed is not None:
        return own | {"sample": len(corpus), "seed": corpus.sample_seed}
    if corpus.sentences != tuple(range(len(corpus))):
        raise CorpusError("Its sentences were chosen in Python, in a way that no option can.")
    return own | {"limit": len(corpus)}


def _source(corpus: Corpus) -> str:
    if not corpus.source:
        raise CorpusError("Its corpus was made in Python, so no command can read it.")
    return corpus.source


def _model(model: ModelRef) -> dict[str, Any]:
    return {"model": _pinned(model), "dtype": model.dtype}


def _pinned(ref: ModelRef | ScorerRef) -> str:
    if ref.is_local or (isinstance(ref, ScorerRef) and ref.is_lexical):
        return ref.name
    return f"{ref.name}@{ref.commit if isinstance(ref, ModelRef) else ref.revision}"


def _changed(settings: Any, usual: Any) -> dict[str, Any]:
    usual = usual if isinstance(usual, Mapping) else asdict(usual)
    return {name: value for name, value in asdict(settings).items() if value != usual[name]}


def _entry(command: str, values: Mapping[str, Any]) -> Entry:
    known, usual = parameters(command), defaults(command)
    options = {
        name: value
        for name, value in values.items()
        if name in known
        and value not in (None, "", (), [], {})
        and (value != usual[name] or name in _ALWAYS)
    }
    return Entry(command, options)
