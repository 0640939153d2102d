"""One column of a table: its text, and the numbers that the text stands for."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn

import numpy as np

from ..inputs import Array
from .dates import EITHER_ORDER, SHORT_YEAR, as_years, looks_like_date
from .layout import MISSING, is_value
from .numerals import OTHER_MARK, TWO_READINGS, as_number, decimal_marks
from .sources import SAMPLE

TEXT: np.dtype = np.dtypes.StringDType()
_STARTS_AS_NUMBER = re.compile(r"[\W_]*\d|[A-Z]{3} [+-]?\d")  # 5 kg, $5, (5), <5, EUR 5


@dataclass(frozen=True, eq=False)
class Column:
    """Cells, with what is needed to read them and to say where a bad one is."""

    cells: np.ndarray  # of stripped strings
    place: Callable[[int], str]  # words for where cell i is
    decimal: str | None = None  # the decimal mark, if the user gave it
    dates: str | None = None  # "dmy" or "mdy", if the user gave it
    file_marks: frozenset[str] | None = frozenset()  # those the file shows; None in a workbook
    presumed_mark: str | None = "."  # for a file that shows none
    is_typed: bool = False  # whether the cells come from a command line, which has no rows

    @cached_property
    def is_dated(self) -> bool:
        """Whether the column holds dates."""
        first = next(filter(is_value, self.cells[:SAMPLE].tolist()), "")
        return looks_like_date(first)

    @cached_property
    def is_labels(self) -> bool:
        """Whether it holds words, and nothing that was meant as a number."""
        if is_value(str(self.cells[0])):
            return False
        cells = set(self.cells.tolist()) - {""}
        if any(_STARTS_AS_NUMBER.match(cell) or is_value(cell) for cell in cells):
            return False
        return not all(MISSING.fullmatch(cell) or SHORT_YEAR.fullmatch(cell) for cell in cells)

    @cached_property
    def numbers(self) -> Array:
        """Every cell as a number, with dates as decimal years. A bad cell is an error."""
        values = self._years() if self.is_dated else self._numerals()
        if not np.isfinite(values).all():
            self._refuse(int(np.argmin(np.isfinite(values))))
        return values

    def answers(self) -> Array:
        """Every cell as a number, or NaN. Each is read alone, so 1,234 and 1.234 are the same."""
        cells = self.cells.tolist()
        values = np.array(
            [as_number(c, self.decimal or ("." if "." in c else ",")) for c in cells], dtype=float
        )
        return np.where(np.isfinite(values), values, np.nan)

    def _numerals(self) -> Array:
        cells = self.cells.tolist()
        text = "".join(cells)
        mark = self.decimal or self._decimal_mark(cells, {mark for mark in ".," if mark in text})
        if OTHER_MARK[mark] not in text and "_" not in text:  # Python would read 1_0 as ten
            with suppress(ValueError):  # an unusual spelling or a bad cell: go one at a time
                plain = self.cells if mark == "." else np.strings.replace(self.cells, ",", ".")
                return plain.astype(float)
        return np.array([as_number(cell, mark) for cell in cells], dtype=float)

    def _decimal_mark(self, cells: list[str], present: set[str]) -> str:
        """Return the mark that the column shows, or refuse a cell that could be read either way."""
        expected = self.file_marks or {self.presumed_mark}
        if len(expected) == 1 and present <= expected:
            return min(present, default=".")
        doubtful = next(filter(TWO_READINGS.fullmatch, cells), None)
        if doubtful is None:
            return max(present, default=".")
        if self.file_marks is not None:
            # Other columns may show that 1,234 is thousands, but 1.234 is too common to overrule.
            marks = decimal_marks(cells) or (self.file_marks if present == {","} else set())
            if len(marks) == 1:
                return min(marks)
        raise ValueError(
            f"{self.place(cells.index(doubtful))}: {doubtful!r} could be "
            f"{as_number(doubtful, '.'):g} or {as_number(doubtful, ','):g}. Say which mark is the "
            'decimal one: --decimal point or --decimal comma (in Python, decimal="." or ",").'
        )

    def _years(self) -> Array:
        cells = self.cells.tolist()
        if self.dates or not any(map(EITHER_ORDER.fullmatch, cells)):
            return as_years(cells, day_first=self.dates != "mdy")
        dmy, mdy = as_years(cells, day_first=True), as_years(cells, day_first=False)
        dmy_misses, mdy_misses = np.isnan(dmy).sum(), np.isnan(mdy).sum()
        if dmy_misses or mdy_misses or (dmy == mdy).all():
            return dmy if dmy_misses <= mdy_misses else mdy
        i = int(np.argmax(dmy != mdy))
        raise ValueError(
            f"{self.place(i)}: the date {cells[i]!r} is ambiguous, as no row shows whether the day "
            'or the month comes first. Give --dates dmy or --dates mdy (in Python, dates="dmy"), '
            "or write dates like 2024-01-31."
        )

    def _refuse(self, i: int) -> NoReturn:
        cell = str(self.cells[i])
        shown = repr(cell if len(cell) <= 40 else cell[:40] + "…")
        if self.is_typed:
            problem = (
                f"cannot read {shown}. Give numbers like -12.5, or else dates like 2024-01-31."
            )
        elif not cell:
            problem = "the cell is empty. Fill it in or remove the row."
        elif SHORT_YEAR.fullmatch(cell):
            problem = f"the date {shown} does not give its century. Write the year in four digits."
        elif self.is_dated:
            problem = (
                f"{shown} is not a date like the others in its column. Correct it or remove the "
                "row; 2024-01-31 is a form that is always read."
            )
        else:
            problem = f"{shown} is not a number. Write a plain one like -12.5, or remove the row."
        if i == 0 and not _STARTS_AS_NUMBER.match(cell) and not self.is_typed:
            problem += " (A header is one row of names, none of them a number, with no units row.)"
        raise ValueError(f"{self.place(i)}: {problem}")
