"""Plain tables for standard output."""

from collections.abc import Mapping, Sequence
from typing import Any

from tabulate import tabulate


def aligned(lines: Sequence[Sequence[str]]) -> str:
    """The first column to the left, and the others to the right."""
    sides = ["left", *["right"] * (len(lines[0]) - 1)]
    return tabulate(lines, tablefmt="plain", colalign=sides, disable_numparse=True)


def interval(row: Mapping[str, Any], digits: str, prefix: str = "") -> str:
    low, high = row[f"{prefix}low"], row[f"{prefix}high"]
    return "-" if low is None else f"[{low:{digits}}, {high:{digits}}]"


def figure(value: float | None, digits: str) -> str:
    return "-" if value is None else format(value, digits)
