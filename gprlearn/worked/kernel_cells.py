"""The arithmetic of one kernel value."""

from typing import NamedTuple

import numpy as np

from .. import kernels
from ..inputs import Array
from .document import Equation
from .notation import numeral, symbols
from .problem import SIDES, Problem
from .sheet import Sheet


class Metric(NamedTuple):
    """A squared distance over some columns: d², or r² if each has a length scale of its own."""

    columns: tuple[int, ...]
    scales: tuple[float, ...] | None

    def name(self, block: str = "K") -> str:
        return ("r2" if self.scales else "d2") + block[1:]

    def between(self, problem: Problem, block: str) -> Array:
        A, B = (getattr(problem, side)[:, self.columns] for side in SIDES[block])
        with np.errstate(over="ignore"):
            return (((A[:, None] - B) / (self.scales or 1.0)) ** 2).sum(axis=-1)

    def formula(self) -> str:
        if self.scales:
            return "total(c, ((x1[c] - x2[c]) / len_scale[c])**2)"
        return "total(c, (x1[c] - x2[c])**2)"

    def cell(self, sheet: Sheet, block: str, i: int, j: int) -> Equation:
        terms = _differences(self.columns, block, i, j)
        if self.scales:
            terms = [f"({term} / len_scale[{c}])" for c, term in enumerate(terms)]
        name = self.name(block)
        sheet = sheet.where(len_scale=self.scales, **{name: self.between(sheet.problem, block)})
        return sheet.equation(f"{name}[{i}, {j}]", sheet.terms([f"{term}**2" for term in terms]))


def metric_of(part: kernels.Part, problem: Problem) -> Metric | None:
    """Return the distance that a kernel depends on, if it depends on one."""
    if not isinstance(part, kernels.RBF | kernels.Matern | kernels.RationalQuadratic):
        return None
    scales = part.values["len_scale"]
    return Metric(_columns(part, problem), scales if isinstance(scales, tuple) else None)


def part_names(kernel: kernels.Kernel) -> list[tuple[str, kernels.Part]]:
    """Name the parts k0, k1 and so on, or k if there is one."""
    return [(prefix.rstrip(".") or "k", part) for prefix, part in kernel.named_parts()]


def combination(kernel: kernels.Kernel, suffix: str = "") -> str:
    """Return a sum or product as a formula in the names of its parts."""
    names = iter(part_names(kernel))

    def joined(kernel: kernels.Kernel) -> str:
        if isinstance(kernel, kernels.Composite):
            return f"({joined(kernel.left)} {kernel.symbol} {joined(kernel.right)})"
        return next(names)[0] + suffix

    return joined(kernel)


def definition(name: str, part: kernels.Part, problem: Problem) -> list[Equation]:
    """Return a part's formula in symbols; nothing for a user's own function."""
    if isinstance(part, kernels.Custom):
        return []
    metric = metric_of(part, problem)
    distance = metric.name() if metric else ""
    scale = "len_scale[c]" if isinstance(part.values.get("len_scale"), tuple) else "len_scale"
    products = "total(c, x1[c] * x2[c])"
    sines = f"total(c, {_sine('(x1[c] - x2[c])', scale)})"
    formula = _formula(part, distance, products if isinstance(part, kernels.Linear) else sines)
    equations = [Equation(symbols(f"{name}(x1, x2)"), [symbols(formula)])]
    if isinstance(part, kernels.Matern):
        equations.append(Equation(symbols("s"), [symbols(_matern_s(part, distance))]))
    return equations


def kernel_cell(
    sheet: Sheet, block: str, i: int, j: int, with_distance: bool = True
) -> list[Equation]:
    """Return the lines that lead to one cell of K, K* or K**."""
    problem, kernel = sheet.problem, sheet.problem.kernel
    lines, values = [], {}
    for name, part in part_names(kernel):
        values[name] = problem.covariances(part, block)
        left = f"{block if part is kernel else name}[{i}, {j}]"
        local = sheet.where(**{name: values[name]})
        if isinstance(part, kernels.Custom):
            call = symbols(f"{name}({SIDES[block][0]}[{i}], {SIDES[block][1]}[{j}])")
            value = numeral(local.number(name, (i, j)).short())
            lines.append(Equation(symbols(left), [call, value]))
            continue
        local, distance = local.where(**part.values), ""
        if metric := metric_of(part, problem):
            distance = f"{metric.name(block)}[{i}, {j}]"
            local = local.where(**{metric.name(block): metric.between(problem, block)})
            lines += [metric.cell(sheet, block, i, j)] * with_distance
        if isinstance(part, kernels.Matern):
            s = _matern_s(part, distance)
            local = local.where(s=local.exactly(s))
            lines.append(local.equation("s", s))
        total = sheet.terms(_column_terms(part, problem, block, i, j))
        lines.append(local.equation(left, _formula(part, distance, f"({total})")))
    if isinstance(kernel, kernels.Composite):
        formula = combination(kernel, f"[{i}, {j}]")
        lines.append(sheet.where(**values).equation(f"{block}[{i}, {j}]", formula, in_symbols=True))
    return [line for k, line in enumerate(lines) if line not in lines[:k]]


def _formula(part: kernels.Part, distance: str, total: str) -> str:
    """`distance` names the squared distance, and `total` is the sum over the columns."""
    scale = "" if distance.startswith("r2") else " * len_scale**2"
    match part:
        case kernels.RBF():
            return f"theta * exp(-{distance} / (2{scale}))"
        case kernels.RationalQuadratic():
            return f"theta * (1 + {distance} / (2 * alpha{scale}))**-alpha"
        case kernels.Matern():
            polynomial = {0.5: "", 1.5: " * (1 + s)", 2.5: " * (1 + s + s**2 / 3)"}[part.nu]
            return f"theta{polynomial} * exp(-s)"
        case kernels.Periodic():
            return f"theta * exp(-2 * {total})"
        case kernels.Linear():
            return f"theta * {total}"
    return "theta"


def _matern_s(part: kernels.Matern, distance: str) -> str:
    root = f"sqrt({2 * part.nu:g} * {distance})" if part.nu > 0.5 else f"sqrt({distance})"
    return root if distance.startswith("r2") else f"{root} / len_scale"


def _column_terms(part: kernels.Part, problem: Problem, block: str, i: int, j: int) -> list[str]:
    columns, (A, B) = _columns(part, problem), SIDES[block]
    if isinstance(part, kernels.Linear):
        return [f"{A}[{i}, {c}] * {B}[{j}, {c}]" for c in columns]
    differences = enumerate(_differences(columns, block, i, j))
    return [_sine(difference, f"len_scale[{c}]") for c, difference in differences]


def _sine(difference: str, scale: str) -> str:
    return f"sin(pi * {difference} / period)**2 / {scale}**2"


def _differences(columns: tuple[int, ...], block: str, i: int, j: int) -> list[str]:
    A, B = SIDES[block]
    return [f"({A}[{i}, {c}] - {B}[{j}, {c}])" for c in columns]


def _columns(part: kernels.Part, problem: Problem) -> tuple[int, ...]:
    return part.columns or tuple(range(problem.X.shape[1]))
