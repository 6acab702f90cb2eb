"""Plain tables for standard output."""

from collections.abc import Mapping, Sequence
from typing import Any


def aligned(lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])
        for first, *rest in lines
    )


def interval(row: Mapping[str, Any], digits: str) -> str:
    return "-" if row["low"] is None else f"[{row['low']:{digits}}, {row['high']:{digits}}]"
