"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, 1 234,5 and −1.2e3."""

import math
import re
from collections.abc import Iterable

# The only spelling that has two readings: 1,234 is either a little over one or over a thousand.
TWO_READINGS = re.compile(r"[+\-−]?[1-9]\d{0,2}([.,])\d{3}")
OTHER_MARK = {".": ",", ",": "."}

_SPELLINGS = {
    mark: re.compile(
        rf"[+\-−]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{other}'’ \xa0\u202f]\d{{3}})+)"
        rf"([{mark}]\d*)?([eE][+\-−]?\d+)?"
    )
    for mark, other in OTHER_MARK.items()
}
_TO_PYTHON = {
    mark: str.maketrans(mark + "−", ".-", other + "'’ \xa0\u202f")
    for mark, other in OTHER_MARK.items()
}


def as_number(cell: str, decimal: str = ".") -> float:
    """Return a stripped cell's number, or NaN. `decimal` settles a cell with two readings."""
    for mark in (decimal, OTHER_MARK[decimal]):
        if _SPELLINGS[mark].fullmatch(cell):
            return float(cell.translate(_TO_PYTHON[mark]))
    return math.nan


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """Return the decimal marks that these cells are certain to use."""
    marks = set()
    for cell in cells:
        fitting = [mark for mark, form in _SPELLINGS.items() if form.fullmatch(cell.strip())]
        if len(fitting) == 1:
            marks.add(fitting[0])
    return marks
