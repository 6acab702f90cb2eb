"""The rows that list an analysis as a run, with all that it takes to build it again."""

import json
import os
from dataclasses import asdict, fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa

from ..engine.work import Rows
from ..models.identity import ModelRef
from ..scoring import ScorerRef
from ..store import Store
from ..store.schema import RUN_CORPORA, RUNS
from .settings import Settings
from .translation.names import prompt_name

if TYPE_CHECKING:
    from .analysis import Analysis

Asked = TypeVar("Asked", bound=Settings)
_MODEL_FIELDS = [f.name for f in fields(ModelRef) if f.name not in ("stamp", "trusted", "methods")]


def pinned_name(ref: ModelRef | ScorerRef) -> str:
    """The name with its commit, if it is on the Hub."""
    return f"{ref.name}@{ref.commit}" if ref.commit else ref.name


def without_folders(settings: Asked) -> Asked:
    """For readers who are not to learn this machine's paths."""
    paths = (name for name, option in settings.options("work").items() if option.finds)
    return settings.changed(**{name: _relative(getattr(settings, name)) for name in paths})


def run_rows(
    analysis: "Analysis[Any, Any]",
    store: Store,
    *,
    created: datetime | None = None,
    signature: str = "",
    guessed_style: bool = False,
    portable: bool = False,
) -> Rows:
    """`portable` rows hold no path of this machine."""

    def values(of: dict[str, Any]) -> dict[str, Any]:
        return {name: _relative(value) if portable else value for name, value in of.items()}

    settings, corpora = analysis.settings.changed(**analysis.decided()), analysis.corpora
    settings = without_folders(settings) if portable else settings
    models = {
        role: values({name: getattr(model, name) for name in _MODEL_FIELDS})
        for role, model in analysis.models.items()
    }
    methods = analysis.model.methods
    names = {tag: prompt_name(tag, methods) for own in corpora.values() for tag in own.languages}
    pinned = {
        "models": models,
        "methods": asdict(methods) | {"names": names | dict(methods.names)},
        # A program to run is never taken from the cache, which a bundle can write to.
        "scorer": analysis.scorer and values(asdict(analysis.scorer) | {"comet_python": None}),
        "corpus_name": corpora["corpus"].name,
        "sentences": len(corpora["corpus"]),
        "guessed_style": guessed_style,
    }
    row = {
        "run": analysis.run_key,
        "kind": settings.command,
        "model": models["model"]["name"],
        "revision": analysis.model.revision,
        "settings": settings.model_dump_json(include={*settings.options("work")}),
        "pinned": json.dumps(pinned),
        "signature": signature or analysis.signature(store),
        "created": created or datetime.now(UTC).replace(tzinfo=None),
    }
    kept = [
        {"run": analysis.run_key, "role": role}
        | {"content": replace(own, **values({"source": own.source})).to_json()}
        for role, own in corpora.items()
    ]
    return {RUNS: pa.Table.from_pylist([row]), RUN_CORPORA: pa.Table.from_pylist(kept)}


def _relative(value: Any) -> Any:
    """A path as if it were in the current folder. A checkpoint is known by its model's folder."""
    if not isinstance(value, str | Path) or not os.path.isabs(value):
        return value
    path = Path(value)
    return "/".join([".", *path.parts[1:][-3 if path.suffix == ".ckpt" else -1 :]])
