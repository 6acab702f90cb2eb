"""A table of results, and its LaTeX."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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
    """For `\\input`. Each table has its signatures as comments, and shrinks if it is too wide."""
    names = [table.name for table in tables]
    parts = [PREAMBLE]
    for place, table in enumerate(tables):
        before = names[:place].count(table.name)
        parts.append(_table(table, f"{table.name}-{before + 1}" if before else table.name))
    return "\n\n".join(parts) + "\n"


def _table(table: Table, label: str) -> str:
    # Intervals hang off their figures, which then line up only from the left.
    hanging = any(isinstance(c, Number) and c.interval for row in table.rows for c in row)
    columns = "l" * table.labels + ("l" if hanging else "r") * (len(table.header) - table.labels)
    lines = [
        *(f"% {_one_line(signature)}" for signature in table.signatures),
        r"\begin{table*}[t]",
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
        rf"\caption{{{escaped(table.caption)}}}",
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
