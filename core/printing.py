"""Numbers and plain tables as text."""

import math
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


def percent(share: float) -> str:
    """In whole percent, but 0% is always none and 100% always all."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def significant(value: float, digits: int = 3) -> str:
    """With that many significant digits, or all of its whole ones, and never an exponent."""
    places = digits - 1 - math.floor(math.log10(abs(value))) if value else 0
    return f"{value:,.{max(places, 0)}f}"


def figure(value: float | None, digits: str) -> str:
    return "-" if value is None else format(value, digits)
