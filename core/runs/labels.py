"""The words that tell apart runs of one model and corpus."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..studies.settings import Settings

_WIDTH = 60


def differences(settings: Sequence[Settings], signatures: Sequence[str]) -> list[tuple[str, ...]]:
    """For each run, its values of the settings that vary among them.

    Where those do not tell all runs apart, the fields of their signatures follow: these show
    another revision, scorer, text or method, and never a path.
    """
    # Each label has its count of sentences already.
    names = [
        name
        for name, option in settings[0].options("work").items()
        if not option.finds and name not in ("limit", "sample")
    ]
    found = _varying([{name: getattr(own, name) for name in names} for own in settings])
    twins: dict[tuple[str, ...], list[int]] = {}
    for place, words in enumerate(found):
        twins.setdefault(words, []).append(place)
    for places in (places for places in twins.values() if len(places) > 1):
        fields = [_fields(signatures[place]) for place in places]
        for place, more in zip(places, _varying(fields), strict=True):
            found[place] += more
    return found


def _fields(signature: str) -> dict[str, list[str]]:
    """A series has a line for each model, and so may have several values of a field."""
    found: dict[str, list[str]] = {}
    for field in dict.fromkeys(signature.replace("\n", "|").split("|")):
        name, _, value = field.partition(":")
        found.setdefault(name, []).append(value)
    return found


def _varying(runs: Sequence[Mapping[str, Any]]) -> list[tuple[str, ...]]:
    names = dict.fromkeys(name for run in runs for name in run)
    varying = [name for name in names if any(run.get(name) != runs[0].get(name) for run in runs)]
    return [tuple(filter(None, (_words(name, run.get(name)) for name in varying))) for run in runs]


def _words(name: str, value: Any) -> str:
    name = name.replace("_", " ")
    if isinstance(value, bool):
        return f"{'with' if value else 'without'} {name}"
    text = " ".join(_text(value).split())
    return text and f"{name} {text if len(text) <= _WIDTH else text[:_WIDTH] + '…'}"


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key}={_text(own)}" for key, own in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    return "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
