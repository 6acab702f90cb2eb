"""Keeping text in a CSV file from being run by a spreadsheet, and reading such text back."""

import re

# A sign with something after it to calculate. Text that starts like a guarded cell is guarded
# too, so that taking one apostrophe away always restores it. DuckDB reads this pattern as well.
FORMULA = r"^'*(?:[\t\r][ \t\r\n]*[-+@]|[ \t\r\n]*=|[-+@])[-+@= \t\r\n]*[^-+@= \t\r\n]"
_FORMULA = re.compile(FORMULA)


def guarded(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
