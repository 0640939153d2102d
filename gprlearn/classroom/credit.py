"""The marks that one student's answers earn."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..checking import Report, assess
from ..checking.answers import decimals_in
from ..checking.diagnosis import FEWEST_DECIMALS
from ..checking.mistakes import ROUNDED
from ..checking.verdicts import Verdict
from ..inputs import Array
from ..worked.problem import Problem
from ..worked.rounding import SYMMETRIC
from .design import DECIMALS


@dataclass(frozen=True, eq=False)
class Result:
    """One student's marks, from 0 to 1 for each step, and the checker's report."""

    steps: dict[str, float]
    report: Report
    excused: list[str]  # steps that earn their marks at the fewer decimals that were carried

    @property
    def percent(self) -> float:
        """The average of the steps, out of 100."""
        return 100 * sum(self.steps.values()) / len(self.steps)

    @property
    def mistakes(self) -> list[str]:
        """The ids of the known mistakes that the answers show."""
        return self.report.mistakes


def credit(problem: Problem, values: Mapping[str, Array]) -> Result:
    """Mark each step, in which NaN is a cell without an answer."""
    typed = {step: _completed(step, cells) for step, cells in values.items()}
    report = assess(problem, typed, DECIMALS)
    steps = dict.fromkeys(values, 0.0) | _marks(report)
    excused = {}
    if ROUNDED in report.mistakes:
        # Carrying too few decimals is one slip, so it costs only the step where it first shows.
        first = next(step for step, ids in report.findings if (ROUNDED,) in ids)
        later = list(typed)[list(typed).index(first) + 1 :]
        shown = decimals_in(typed[first].compressed(), DECIMALS)
        lenient = _marks(assess(problem, typed, max(shown, FEWEST_DECIMALS)))
        excused = {step: lenient[step] for step in later if lenient.get(step, 0) > steps[step]}
    return Result(steps | excused, report, list(excused))


def _completed(step: str, cells: Array) -> np.ma.MaskedArray:
    """Mask the blanks, but for those that go without saying: a mirror image, or L's zeros."""
    if step in SYMMETRIC:
        cells = np.where(np.isnan(cells), cells.T, cells)
    if step == "L" and not np.isnan(cells).all():
        cells = np.where(np.isnan(cells) & ~np.tri(len(cells), dtype=bool), 0.0, cells)
    return np.ma.masked_invalid(cells)


def _marks(report: Report) -> dict[str, float]:
    return {step: _share(step, verdict) for step, verdict in report.steps.items()}


def _share(step: str, verdict: Verdict) -> float:
    """Return the share of cells that are true, or the share that follow, whichever is larger."""
    counted = np.ones_like(verdict.filled)
    if step == "L":  # a zero above the diagonal takes no work, though anything else there is wrong
        counted = np.tril(counted) | verdict.wrong
    return float(max(verdict.right[counted].mean(), verdict.follows[counted].mean()))
