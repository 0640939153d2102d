"""Read a student's values as they were typed, and give each the shape of its step."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..inputs import Array, as_real
from ..worked.problem import Problem
from ..worked.rounding import SYMMETRIC, half_unit
from ..worked.steps import ANSWERS, METHODS, Calculation
from .mistakes import mistaken_work

Mask = NDArray[np.bool_]


class Answer(NamedTuple):
    """The values for one step. A blank cell is NaN and not `filled`; a filled NaN is just wrong."""

    values: Array
    filled: Mask


def read_answers(
    record: Calculation, typed: Mapping[str, Any]
) -> tuple[dict[str, Answer], list[str]]:
    """Return the steps that hold any value, in the order of the work, and notes on their layout.

    None, or a masked entry, is a blank: for a whole step or for single cells.
    """
    answers, notes = {}, []
    for name in ANSWERS:
        if typed.get(name) is None:
            continue
        answer, truth = _numbers(name, typed[name]), np.asarray(getattr(record, name))
        if name == "K_star" and _is_transposed(answer, truth):
            answer = Answer(answer.values.T, answer.filled.T)
            notes.append(
                "Your K_star has a row for each query. That is fine; cells are named here with "
                "the training point first, as K_star[training point, query]."
            )
        answer = _shaped(name, answer, truth.shape)
        if answer.filled.any():
            answers[name] = answer
    return answers, notes


def own_values(problem: Problem, answers: Mapping[str, Answer], shown: int) -> dict[str, Array]:
    """Return what later steps carry on from: all but the made-up steps, from which nothing follows.

    Half of a symmetric matrix stands for all of it.
    """
    own: dict[str, Array] = {}
    for earlier, (name, answer) in enumerate(answers.items()):
        if not _is_made_up(problem, own, name, answer, shown, is_trusted=len(own) == earlier):
            values = np.where(np.isfinite(answer.values), answer.values, np.nan)
            mirror = values.T if name in SYMMETRIC else values
            own[name] = np.where(np.isnan(values), mirror, values)
    return own


@np.errstate(all="ignore")  # a made-up number can be of any size
def _is_made_up(
    problem: Problem,
    own: Mapping[str, Array],
    name: str,
    answer: Answer,
    shown: int,
    is_trusted: bool,
) -> bool:
    """Spot all zeros, an identity, or numbers like 2 and 0.5 where working leaves more decimals.

    A student `is_trusted` until a step has been made up, and gets the benefit of the doubt.
    """
    typed = answer.values[answer.filled]

    def is_round(cells: Array) -> bool:  # as a worked value is only once in a thousand times
        units = cells * (10 if shown > 3 else 1)
        return np.allclose(units, np.rint(units), rtol=0, atol=1e-11)

    def is_near(cells: Array, decimals: int) -> bool:
        return np.allclose(typed, cells, rtol=0, atol=half_unit(decimals) + half_unit(shown))

    if not is_round(typed) and not (len(typed) > 2 and (typed == typed[0]).all()):
        return False
    proper = [Calculation(problem, how, (), own).result(name)[answer.filled] for how in METHODS]
    if any(is_near(cells, 1 if is_trusted else shown) for cells in proper):
        return False
    if not is_trusted:
        return True
    if any(is_round(cells) and _variety(typed) >= min(_variety(cells), 2) for cells in proper):
        return False  # a slip in a step whose values are round anyway
    mistaken = (work.result(name)[answer.filled] for _, work in mistaken_work(problem, [name]))
    return not any(is_near(cells, shown) for cells in mistaken)


def _variety(cells: Array) -> int:
    """Count the different values other than zero."""
    return len(set(cells.round(12).tolist()) - {0})


def _numbers(name: str, typed: Any) -> Answer:
    cells: Any = np.ma.array(typed, dtype=object)
    blank = np.ma.getmaskarray(cells) | np.vectorize(lambda c: c is None, [bool])(cells.data)
    values = np.full(cells.shape, np.nan)
    for index, cell in np.ndenumerate(cells.data):
        if isinstance(cell, list | tuple | np.ndarray):
            if np.size(cell) != 1:
                raise ValueError(
                    f"{name} has rows of different lengths. Give every row in full, with None "
                    "for a cell that you leave blank."
                )
            cell = np.ravel(cell)[0]
        if not blank[index]:
            is_float = isinstance(cell, float | np.floating)  # NaN is an answer, if a wrong one
            values[index] = cell if is_float else as_real(cell_name(name, index), cell)
    return Answer(values, ~blank)


def _is_transposed(answer: Answer, K_star: Array) -> bool:
    if answer.values.shape != K_star.T.shape or K_star.size == 1:
        return False
    if K_star.shape != K_star.T.shape:
        return True
    # A square one is read the way that more cells agree with. If none does, its kernel is wrong,
    # but its large values will still lie where the right ones do.
    values = np.nan_to_num(answer.values, posinf=0, neginf=0)

    def likeness(truth: Array) -> tuple[int, float]:
        agreeing = np.isclose(answer.values, truth, rtol=1e-3, atol=1e-4).sum()
        return int(agreeing > K_star.size / 2) * int(agreeing), float((values * truth).sum())

    return answer.filled.all().item() and likeness(K_star.T) > likeness(K_star)


def _shaped(name: str, answer: Answer, shape: tuple[int, ...]) -> Answer:
    given = answer.values.shape
    if [size for size in given if size != 1] != [size for size in shape if size != 1]:
        raise ValueError(
            f"{name} must be {_described(shape)} in this problem, but it is {_described(given)}. "
            "Give every cell, with None for one that you leave blank."
        )
    return Answer(answer.values.reshape(shape), answer.filled.reshape(shape))


def _described(shape: tuple[int, ...]) -> str:
    if shape in ((), (1,)):
        return "one number"
    return f"a list of {shape[0]} numbers" if len(shape) == 1 else " × ".join(map(str, shape))


def cell_name(step: str, index: tuple[int, ...]) -> str:
    """Return a name such as `Ky[0,1]`, or `lml`."""
    return f"{step}[{','.join(map(str, index))}]" if index else step


def decimals_in(values: Array, most: int) -> int:
    """Return the fewest decimals, from 1 to `most`, that write these values exactly."""
    cells = values.tolist()
    return next(
        (d for d in range(1, most) if all(round(v, d) == round(v, 12) for v in cells)), most
    )
