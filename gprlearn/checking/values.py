"""`check`: judge the values that a student worked out."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from ..interface import BaseGPR
from ..worked.problem import Problem
from ..worked.rounding import COARSE, MAX_DECIMALS, as_decimals, scale
from ..worked.steps import ANSWERS, Calculation
from .answers import read_answers
from .diagnosis import diagnose
from .mistakes import ROUNDED
from .report import Report
from .verdicts import Student, apart, judge

MAX_POINTS = 50  # training rows, and queries: a search through all pairs of mistakes takes seconds


def check(
    model: BaseGPR,
    X: ArrayLike,
    *,
    Ky: ArrayLike | None = None,
    K_star: ArrayLike | None = None,
    K_star_star: ArrayLike | None = None,
    Ky_inv: ArrayLike | None = None,
    L: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    mean: ArrayLike | None = None,
    cov: ArrayLike | None = None,
    variance: ArrayLike | None = None,
    std: ArrayLike | None = None,
    lml: ArrayLike | None = None,
    decimals: int = 4,
) -> Report:
    """Check any of the values on the way to a learned model's prediction at X.

    Work whose intermediate values were rounded to `decimals` places is accepted. Otherwise the
    report gives the first wrong cell, the known mistakes that reproduce the numbers, and the later
    steps that follow correctly from the error. None leaves a single cell blank.
    """
    typed = (Ky, K_star, K_star_star, Ky_inv, L, weights, mean, cov, variance, std, lml)
    problem = Problem.of(model, X, MAX_POINTS)
    report = assess(problem, dict(zip(ANSWERS, typed, strict=True)), as_decimals(decimals))
    if not report.steps:
        raise ValueError(f"There is nothing to check. Give any of {', '.join(ANSWERS)}.")
    return report


def assess(problem: Problem, typed: Mapping[str, Any], decimals: int = 4) -> Report:
    """Judge values by step name. A step with nothing in it is left out of the report."""
    record = Calculation(problem)
    answers, remarks = read_answers(record, typed)

    def report_on(student: Student) -> Report:
        verdicts = judge(student)
        return Report(record, decimals, verdicts, diagnose(student, verdicts), remarks)

    student = Student(record, answers, decimals, shown=decimals)
    if made_up := [step for step in list(answers)[:-1] if step not in student.own]:
        remarks.append(
            f"No working leads to numbers like those in your {', '.join(made_up)}, so later steps "
            "are not checked against them."
        )
    report = report_on(student)
    if not report.findings and _has_doubtful_value(report, student):
        # Where Ky is ill-conditioned, the allowance for rounding is wide enough to hide a mistake.
        strict = report_on(Student(record, answers, MAX_DECIMALS, shown=decimals))
        error = strict.first_error
        if error and set(strict.mistakes) - {ROUNDED} and strict.findings[0].step == error.step:
            return strict
    return report


def _has_doubtful_value(report: Report, student: Student) -> bool:
    """Say whether a step that is more than 1% out could be put down to rounding."""
    for step, verdict in report.steps.items():
        error = apart(verdict.got, verdict.expected)[verdict.filled].max()
        is_far = error > COARSE * scale(report.record.problem, step, verdict.expected)
        could_be = student.could_be_rounding(step) if verdict.slipped.any() else verdict.right.any()
        if is_far and could_be:
            return True
    return False
