"""`practice`: one problem, asked step by step, with feedback at once."""

import math
import re
from collections.abc import Iterable

import numpy as np

from ..checking import assess
from ..files.numerals import as_number
from ..inputs import Array, plural
from ..worked import plain
from ..worked.cells import cell
from ..worked.document import Block, Paragraph, Section
from ..worked.problem import Problem
from ..worked.sheet import Sheet
from ..worked.steps import Calculation
from .design import DECIMALS, Design, checked_options
from .drawing import Dealer, as_seed
from .questions import ASKS, statement


def practice(
    *,
    seed: int | None = None,
    points: int | None = None,
    columns: int | None = None,
    queries: int | None = None,
    steps: str | Iterable[str] | None = None,
    prior_mean: bool | None = None,
) -> None:
    """Set one problem, ask for each step until it is right, and say what is wrong with each try.

    The options are those of `assign`.
    """
    options = checked_options(
        points=points, columns=columns, queries=queries, steps=steps, prior_mean=prior_mean
    )
    design, seed = Design(**options), as_seed(seed)
    problem = Dealer(design, seed).deal("practice").problem()
    keys = Paragraph("Put spaces between numbers. Type ? to be shown a step, or q to stop.")
    print(plain.to_text(f"Practice, with seed {seed}", [Section("", [*statement(problem), keys])]))

    settled: dict[str, Array] = {}
    at_first_try = 0
    try:
        for i, step in enumerate(design.steps, 1):
            _say([Paragraph(f"Step {i} of {len(design.steps)}. Find {step}, {ASKS[step]}")])
            at_first_try += _work_through(problem, design, step, settled)
    except EOFError:
        print()
    score = f"{at_first_try} of {plural(len(design.steps), 'step')} right at the first try"
    _say([Paragraph(f"{score}. The seed {seed} sets this problem again.")])


def _work_through(problem: Problem, design: Design, step: str, settled: dict[str, Array]) -> bool:
    """Add a step to those `settled`, and say whether the first try was right."""
    is_first_try, shape = True, design.shape(step)
    while (values := _ask(step, shape)) is not None:
        report = assess(problem, settled | {step: values}, DECIMALS)
        if report.ok:
            print("Right.")
            settled[step] = values
            return is_first_try
        _say([*report.arithmetic(), *report.diagnosis("Go through that arithmetic again.")])
        _say([Paragraph(f"Try {step} again.")])
        is_first_try = False
    sheet = Sheet(Calculation(problem), design.method, DECIMALS)
    lines = [line for index in np.ndindex(shape) for line in cell(sheet, step, *index)]
    _say([line for i, line in enumerate(lines) if line not in lines[:i]])
    settled[step] = sheet.values(step).round(DECIMALS)
    return False


def _ask(step: str, shape: tuple[int, ...]) -> Array | None:
    """Read a step, row by row or all at once. Return None if the student wants to be shown."""
    size = math.prod(shape)
    width = shape[1] if len(shape) == 2 and shape[1] > 1 else size
    values: list[float] = []
    while len(values) < size:
        row = f", row {len(values) // width}" if width < size else ""
        line = input(f"{step}{row} ({plural(width, 'number')}): ").strip()
        if line.lower() in ("q", "quit", "exit"):
            raise EOFError
        if line == "?":
            return None
        if numbers := _numbers_in(line, (width, size - len(values))):
            values += numbers
        else:
            example = " ".join(["1.2345", "-0.5", "3", "0.25", "2"][:width])
            print(f"Type {plural(width, 'number')}, like {example}. Or type ? or q.")
    return np.reshape(values, shape)


def _numbers_in(line: str, counts: tuple[int, ...]) -> list[float]:
    """Read a comma as a decimal mark or as a separator, whichever gives a count that is wanted."""
    bare = re.sub(r"[\[\]();]|,(?!\d)", " ", line)
    readings = (bare.split(), bare.replace(",", " ").split())
    for words in readings:
        numbers = [as_number(word, "." if "." in line else ",") for word in words]
        has_both_marks = any("." in word and "," in word for word in words)
        if len(numbers) in counts and np.isfinite(numbers).all() and not has_both_marks:
            return numbers
    return []


def _say(blocks: list[Block]) -> None:
    print("\n" + plain.to_text("", [Section("", blocks)]))
