"""What every problem of a set has in common: its size, and the values that are asked for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..checking.answers import cell_name
from ..inputs import Array, as_count
from ..worked.problem import Problem
from ..worked.steps import ANSWERS, Calculation

DECIMALS = 4
SIZES = {"points": (2, 5), "columns": (1, 3), "queries": (1, 4)}  # the least and the most


@dataclass(frozen=True)
class Design:
    """n training `points` and m `queries` of some `columns`, and the `steps` to hand in."""

    points: int = 2
    columns: int = 1
    queries: int = 1
    steps: tuple[str, ...] = (
        *("Ky", "K_star", "K_star_star", "Ky_inv"),
        *("weights", "mean", "variance", "std"),
    )
    prior_mean: bool = False

    @property
    def method(self) -> str:
        """How the key solves with Ky."""
        return "cholesky" if "L" in self.steps else "inverse"

    def shape(self, step: str) -> tuple[int, ...]:
        n, m = self.points, self.queries
        shapes: dict[str, tuple[int, ...]] = {"K_star": (n, m), "weights": (n,), "lml": ()}
        shapes |= dict.fromkeys(("Ky", "Ky_inv", "L"), (n, n))
        shapes |= dict.fromkeys(("K_star_star", "cov"), (m, m))
        return shapes.get(step, (m,))

    def cells(self) -> dict[str, tuple[str, tuple[int, ...]]]:
        """Return the step and the index of each column of an answer table, by its name."""
        cells = ((step, index) for step in self.steps for index in np.ndindex(self.shape(step)))
        return {cell_name(*cell): cell for cell in cells}

    def key(self, problem: Problem) -> Array:
        """Return the true value for each of those columns."""
        return in_a_row(map(Calculation(problem).result, self.steps))


def in_a_row(steps: Iterable[Array]) -> Array:
    """Lay the values of several steps end to end, as an answer table does."""
    return np.concatenate([np.ravel(values) for values in steps])


def checked_options(**options: Any) -> dict[str, Any]:
    """Return those of a design's options that are not None, each in its proper form."""
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() & SIZES:
        least, most = SIZES[name]
        given[name] = as_count(name, given[name], least)
        if given[name] > most:
            raise ValueError(
                f"{name} is {given[name]}, which is too many to work by hand. "
                f"Give a number from {least} to {most}."
            )
    if "steps" in given:
        given["steps"] = _in_order(given["steps"])
    if "prior_mean" in given and not isinstance(given["prior_mean"], bool):
        raise ValueError("prior_mean is True or False: each student gets a value of their own.")
    return given


def _in_order(steps: str | Iterable[str]) -> tuple[str, ...]:
    names = re.findall(r"[^\s,]+", steps) if isinstance(steps, str) else list(map(str, steps))
    known = {step.lower(): step for step in ANSWERS}
    unknown = [name for name in names if name.lower() not in known]
    if unknown or not names:
        fault = f"There is no step named {unknown[0]!r}" if unknown else "No step is asked for"
        raise ValueError(f"{fault}. Choose from {', '.join(ANSWERS)}.")
    return tuple(step for lower, step in known.items() if lower in map(str.lower, names))
