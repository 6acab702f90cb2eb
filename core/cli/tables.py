"""Plain tables for standard output."""

from collections.abc import Mapping, Sequence
from typing import Any


def aligned(lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip()
        for first, *rest in lines
    )


def interval(row: Mapping[str, Any], digits: str, prefix: str = "") -> str:
    low, high = row[f"{prefix}low"], row[f"{prefix}high"]
    return "-" if low is None else f"[{low:{digits}}, {high:{digits}}]"


def figure(value: float | None, digits: str) -> str:
    return "-" if value is None else format(value, digits)
