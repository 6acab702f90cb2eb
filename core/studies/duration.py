"""Roughly how long a request takes, to say before it starts. A running job measures its own."""

import re

from ..engine.work import InTurn, Request
from ..models.identity import ModelRef
from .compare.analysis import CompareAnalysis
from .geometry.analysis import GeometryAnalysis
from .metrics.analysis import MetricsAnalysis
from .sweep.analysis import SweepAnalysis
from .sweep.demonstration import Demonstration
from .trees.step import TreeStep

# Seconds for each billion parameters on two cores, from docs/performance.md.
_LOADING, _READING, _TRANSLATING = 40, 0.7, 1.3
_UNNAMED_SIZES = {"xlm-roberta-base": 0.125, "flan-t5-base": 0.25, "flan-t5-small": 0.08}
_ASSUMED = 1.0


def rough_time(request: Request) -> str:
    """A sentence, for an empty cache and a downloaded model. Empty for other kinds of request."""
    work = _work(request)
    if not work:
        return ""
    seconds = sum((_billions(model) or _ASSUMED) * each for model, each in work)
    size = "" if all(_billions(model) for model, _ in work) else " for each billion parameters"
    return f"Very roughly {duration(seconds)}{size} on a laptop's CPU, and far less on a GPU."


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(5, 5 * round(seconds / 5))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


def _work(request: Request) -> list[tuple[ModelRef, float]]:
    """Each model, with its seconds for each billion parameters."""
    match request:
        case InTurn():
            return [work for each in request.requests for work in _work(each)]
        case CompareAnalysis():
            return _work(InTurn(request.structures))
        case TreeStep():
            read, translated = len(request.corpus) * len(request.corpus.languages), 0
        case MetricsAnalysis():
            read = len(request.structure.manifest)
            translated = read if "translation" in request.kinds else 0
        case GeometryAnalysis():
            sentences = len(request.setup.evaluated)
            read = (sentences + len(request.setup.axes.corpus)) * len(request.languages)
            translated = sentences * len(request.languages) if request.generated else 0
        case SweepAnalysis():
            read, translated = 3 * len(request.setup.axes.corpus), request.translations
        case Demonstration():
            read, translated = 0, len(request.sweep.conditions)
        case _:
            return []
    return [(_model(request), _LOADING + read * _READING + translated * _TRANSLATING)]


def _model(
    request: TreeStep | MetricsAnalysis | GeometryAnalysis | SweepAnalysis | Demonstration,
) -> ModelRef:
    if isinstance(request, GeometryAnalysis | SweepAnalysis):
        return request.setup.model
    return request.sweep.model if isinstance(request, Demonstration) else request.model


def _billions(model: ModelRef) -> float | None:
    """As the model's name gives them."""
    name = model.label.rpartition("/")[2]
    if size := re.search(r"(?i)[-_](\d+(?:\.\d+)?)([mb])\b", name):
        return float(size[1]) / (1000 if size[2] in "mM" else 1)
    return _UNNAMED_SIZES.get(name)
