"""A table of results, and its LaTeX."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

_SPECIAL = {character: rf"\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    # After the end of a row, these would be read as its options.
    "[": "{[}",
    "*": "{*}",
    "α": r"$\alpha$",
    "ρ": r"$\rho$",
    "Δ": r"$\Delta$",
    "→": r"$\rightarrow$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "−": "$-$",
}
# What fits a page with its caption: rows, and characters in a row once it has shrunk by a quarter.
_PAGE_ROWS, _PAGE_WIDTH = 30, 120
PREAMBLE = r"% Needs \usepackage{booktabs} and \usepackage{graphicx}."


class Number(NamedTuple):
    """Its parts are formatted already."""

    value: str
    spread: str = ""  # a standard deviation
    interval: tuple[str, str] | None = None
    starred: bool = False

    @property
    def subscript(self) -> str:
        if self.interval:
            return f"[{', '.join(self.interval)}]"
        return f"± {self.spread}" if self.spread else ""


Cell = str | Number
Row = Mapping[str, Any]
MISSING = "–"
INTERVALS = "Subscripts are 95% bootstrap intervals."


def estimate(row: Row | None, column: str, digits: str = ".3f", starred: bool = False) -> Cell:
    """A row's value in `column`, with the interval from its `low` to its `high`."""
    if row is None:
        return MISSING
    ends = None if row["low"] is None else (f"{row['low']:{digits}}", f"{row['high']:{digits}}")
    return Number(f"{row[column]:{digits}}", interval=ends, starred=starred)


@dataclass(frozen=True)
class Table:
    """All its words are plain text. `groups` head the columns after the first, and say how many."""

    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    signatures: Sequence[str]
    groups: Sequence[tuple[str, int]] = ()
    labels: int = 1  # how many columns name the row


def latex(tables: Sequence[Table]) -> str:
    """For `\\input`. Each table has its signatures as comments.

    One that is a little too wide shrinks. One that is too large for a page is set in parts.
    """
    names = [table.name for table in tables]
    parts = [PREAMBLE]
    for place, table in enumerate(tables):
        before = names[:place].count(table.name)
        label = f"{table.name}-{before + 1}" if before else table.name
        pieces = [piece for columns in _by_columns(table) for piece in _by_rows(columns)]
        for number, piece in enumerate(pieces, 1):
            caption = escaped(table.caption) + f" Part 1 of {len(pieces)}." * (len(pieces) > 1)
            if number > 1:
                caption = rf"Continues Table~\ref{{tab:{label}}}. Part {number} of {len(pieces)}."
            parts.append(_table(piece, caption, label + f"-part-{number}" * (number > 1)))
    return "\n\n".join(parts) + "\n"


def _by_rows(table: Table) -> list[Table]:
    runs = _evenly(table.rows, math.ceil(len(table.rows) / _PAGE_ROWS))
    return [replace(table, rows=rows) for rows in runs]


def _by_columns(table: Table) -> list[Table]:
    """Each part repeats the columns that name the rows, and a group of columns stays whole."""
    widths = [
        max(map(_width, column)) + 2 for column in zip(table.header, *table.rows, strict=True)
    ]
    named = range(1 if table.groups else table.labels)
    sizes = [size for _, size in table.groups] or [1] * (len(widths) - len(named))
    spans = [range(*ends) for ends in pairwise(accumulate(sizes, initial=len(named)))]
    for count in range(1, len(spans) + 1):
        runs = _evenly(range(len(spans)), count)
        chosen = [[*named, *(column for n in run for column in spans[n])] for run in runs]
        if count == len(spans) or all(sum(widths[c] for c in own) <= _PAGE_WIDTH for own in chosen):
            return [
                replace(
                    table,
                    header=[table.header[column] for column in own],
                    rows=[[row[column] for column in own] for row in table.rows],
                    groups=table.groups and [table.groups[n] for n in run],
                )
                for run, own in zip(runs, chosen, strict=True)
            ]
    return [table]


def _evenly(items: Sequence[Any], count: int) -> list[Sequence[Any]]:
    count = max(count, 1)
    ends = [math.ceil(len(items) * n / count) for n in range(count + 1)]
    return [items[start:stop] for start, stop in pairwise(ends)]


def _width(cell: Cell) -> float:
    """In characters."""
    return len(cell) if isinstance(cell, str) else len(cell.value) + 0.7 * len(cell.subscript)


def _table(table: Table, caption: str, label: str) -> str:
    # Intervals hang off their figures, which then line up only from the left.
    hanging = any(isinstance(c, Number) and c.interval for row in table.rows for c in row)
    columns = "l" * table.labels + ("l" if hanging else "r") * (len(table.header) - table.labels)
    lines = [
        *(f"% {_one_line(signature)}" for signature in table.signatures),
        r"\begin{table*}[tp]",
        r"\centering",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        *_groups(table.groups),
        _row(table.header),
        r"\midrule",
        *map(_row, table.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        rf"\caption{{{caption}}}",
        rf"\label{{tab:{label}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines)


def escaped(text: str) -> str:
    """`text` as LaTeX that prints it, and does nothing else."""
    plain = "".join(_SPECIAL.get(character, character) for character in _one_line(text))
    return re.sub(r"([-'])(?=\1)", r"\1{}", plain)  # or they would join as a dash or a quote


def _one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text)


def _groups(groups: Sequence[tuple[str, int]]) -> list[str]:
    cells, rules, start = [""], [], 2
    for name, width in groups:
        cells.append(rf"\multicolumn{{{width}}}{{c}}{{{escaped(name)}}}")
        rules.append(rf"\cmidrule(lr){{{start}-{start + width - 1}}}")
        start += width
    return [" & ".join(cells) + r" \\", " ".join(rules)] if groups else []


def _row(cells: Sequence[Cell]) -> str:
    return " & ".join(map(_cell, cells)) + r" \\"


def _cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return escaped(cell)
    below = "_{" + cell.subscript.replace("±", r"\pm") + "}" if cell.subscript else ""
    return f"${cell.value}{'^{*}' * cell.starred}{below}$"
