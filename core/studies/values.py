"""Settings as users write them, checked and made plain."""

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..errors import GlottoscopeError


def listed(name: str, value: Any, each: Callable[[Any], Any] = str) -> tuple[Any, ...]:
    """From one value, many, or text with commas."""
    parts = filter(None, map(str.strip, value.split(","))) if isinstance(value, str) else value
    try:
        return tuple(map(each, parts if isinstance(parts, Iterable) else [parts]))
    except (TypeError, ValueError) as error:
        raise GlottoscopeError(f"{name} cannot be {value!r}.") from error


def whole_number(value: Any, name: str = "A layer", least: int | None = None) -> int:
    """numpy's integers too, which JSON would refuse."""
    try:
        number = int(value) if isinstance(value, str) else operator.index(value)
    except (TypeError, ValueError) as error:
        raise GlottoscopeError(f"{name} must be a whole number, not {value!r}.") from error
    if least is not None and number < least:
        raise GlottoscopeError(f"{name} must be at least {least}, not {number}.")
    return number


def check_choice(name: str, value: str, options: Sequence[str]) -> None:
    if value not in options:
        raise GlottoscopeError(f"There is no {name} {value!r}. Use {', '.join(options)}.")
