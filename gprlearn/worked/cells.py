"""The arithmetic of any one cell, in terms of the cells before it."""

from collections.abc import Callable, Iterable

import numpy as np

from .document import Equation
from .kernel_cells import kernel_cell
from .notation import symbols
from .problem import SIDES
from .sheet import MOST_SHOWN, Sheet

ON_PAPER = 3  # the largest Ky that is inverted by determinant and adjugate


def cell(sheet: Sheet, name: str, *index: int) -> list[Equation]:
    """Return the lines that lead to one cell; the last one gives the cell itself."""
    if name in SIDES:
        return kernel_cell(sheet, name, *index)  # type: ignore[arg-type]
    return [*_groundwork(sheet, name, index), line(sheet, name, *index)]


def line(sheet: Sheet, name: str, *index: int) -> Equation:
    """Return the one line that gives a cell from the steps before it."""
    left = f"{name}[{', '.join(map(str, index))}]" if index else name
    if name == "complexity":
        sheet = sheet.where(pivots=pivots(sheet))
    if name == "Ky" and sheet.problem.has_one_noise:
        sheet = sheet.where(noise=sheet.problem.noise[0])
    formula = FORMULAS[name](sheet, *index)
    # Symbols help in a short formula. In a long sum they would only double its length.
    return sheet.equation(left, formula, in_symbols=len(formula) < 56 and "dots" not in formula)


def pivots(sheet: Sheet) -> np.ndarray:
    """The diagonal that Gaussian elimination leaves of Ky."""
    return np.diag(sheet.record.L) ** 2


def _groundwork(sheet: Sheet, name: str, index: tuple[int, ...]) -> list[Equation]:
    if name == "Ky":
        return kernel_cell(sheet, "K", *index)  # type: ignore[arg-type]
    if name == "Ky_inv" and 1 < sheet.problem.n <= ON_PAPER:
        return [line(sheet, "det"), line(sheet, "adjugate", *index)]
    if name == "variance":
        return cell(sheet, "cov", *index, *index)
    if name == "cov" and sheet.problem.n <= MOST_SHOWN:
        helper, divisor = ("A", "Ky_inv") if sheet.method == "inverse" else ("V", "L**-1")
        columns = sorted({index[1]} if helper == "A" else {*index})
        lines = (line(sheet, helper, k, j) for j in columns for k in range(sheet.problem.n))
        return [Equation(symbols(helper), [symbols(f"{divisor} @ K_star")]), *lines]
    if name == "weights" and sheet.method == "cholesky":
        return [line(sheet, "z", *index)]
    if name == "lml":
        return [line(sheet, term) for term in ("fit", "complexity", "constant")]
    return []


def _sum(sheet: Sheet, term: str, over: Iterable[int] | None = None, sign: str = "+") -> str:
    """Write out a sum over k; by default, over the training rows."""
    ks = range(sheet.problem.n) if over is None else over
    return sheet.terms([term.replace("#", str(k)) for k in ks], sign)


def _less(sheet: Sheet, start: str, term: str, over: Iterable[int]) -> str:
    """Write out start - Σ_k term."""
    terms = _sum(sheet, term, over, "-")
    return f"({start} - {terms})" if terms else start


def _coefficients(sheet: Sheet) -> range:
    return range(sheet.record.H.shape[1])


def _Ky(sheet: Sheet, i: int, j: int) -> str:
    if i != j:
        return f"K[{i}, {j}]"
    noise = f"noise[{i}]" if not sheet.problem.has_one_noise else "noise"
    return f"K[{i}, {i}] + {noise}" + (" + jitter" if sheet.problem.jitter else "")


def _det(sheet: Sheet) -> str:
    if sheet.problem.n == 2:
        return "Ky[0, 0] * Ky[1, 1] - Ky[0, 1] * Ky[1, 0]"
    return _sum(sheet, "Ky[0, #] * adjugate[#, 0]")


def _adjugate(sheet: Sheet, i: int, j: int) -> str:
    if sheet.problem.n == 2:
        return f"Ky[{1 - i}, {1 - i}]" if i == j else f"-Ky[{i}, {j}]"
    # Taking the other rows and columns in cyclic order gives each cofactor its sign.
    (a, b), (c, d) = (((k + 1) % 3, (k + 2) % 3) for k in (j, i))
    return f"Ky[{a}, {c}] * Ky[{b}, {d}] - Ky[{a}, {d}] * Ky[{b}, {c}]"


def _Ky_inv(sheet: Sheet, i: int, j: int) -> str:
    n = sheet.problem.n
    if 1 < n <= ON_PAPER:
        return f"adjugate[{i}, {j}] / det"
    # Row i of Ky times column j of its inverse is 1 on the diagonal and 0 off it.
    others = (k for k in range(n) if k != i)
    rest = _less(sheet, str(int(i == j)), f"Ky[{i}, #] * Ky_inv[#, {j}]", others)
    return f"{rest} / Ky[{i}, {i}]"


def _L(sheet: Sheet, i: int, j: int) -> str:
    if j > i:
        return "0"
    if i == j:
        return f"sqrt({_less(sheet, f'Ky[{i}, {i}]', f'L[{i}, #]**2', range(i))})"
    return f"{_less(sheet, f'Ky[{i}, {j}]', f'L[{i}, #] * L[{j}, #]', range(j))} / L[{j}, {j}]"


def _z(sheet: Sheet, i: int) -> str:
    return f"{_less(sheet, f'{targets(sheet)}[{i}]', f'L[{i}, #] * z[#]', range(i))} / L[{i}, {i}]"


def _V(sheet: Sheet, i: int, j: int) -> str:
    rest = _less(sheet, f"K_star[{i}, {j}]", f"L[{i}, #] * V[#, {j}]", range(i))
    return f"{rest} / L[{i}, {i}]"


def _weights(sheet: Sheet, i: int) -> str:
    if sheet.method == "inverse":
        return _sum(sheet, f"Ky_inv[{i}, #] * {targets(sheet)}[#]")
    below = range(i + 1, sheet.problem.n)
    return f"{_less(sheet, f'z[{i}]', f'L[#, {i}] * weights[#]', below)} / L[{i}, {i}]"


def _mean(sheet: Sheet, j: int) -> str:
    weighted = _sum(sheet, f"K_star[#, {j}] * weights[#]")
    return weighted if sheet.problem.mean == 0 else f"prior_star[{j}] + {weighted}"


def _cov(sheet: Sheet, i: int, j: int) -> str:
    term = f"K_star[#, {i}] * A[#, {j}]" if sheet.method == "inverse" else f"V[#, {i}] * V[#, {j}]"
    if sheet.method == "cholesky" and i == j:
        term = f"V[#, {i}]**2"
    formula = f"K_star_star[{i}, {j}] - ({_sum(sheet, term)})"
    if sheet.problem.estimates_mean:
        ps = _coefficients(sheet)
        terms = [f"R[{i}, {a}] * B[{a}, {b}] * R[{j}, {b}]" for a in ps for b in ps]
        formula += f" + {sheet.terms(terms)}"
    return formula


def _std(sheet: Sheet, j: int) -> str:
    return f"sqrt(variance[{j}])" if sheet.values("variance")[j] >= 0 else "0"


def _beta(sheet: Sheet, a: int) -> str:
    terms = [f"B[{a}, {b}] * ({_sum(sheet, f'G[#, {b}] * y[#]')})" for b in _coefficients(sheet)]
    return sheet.terms(terms)


def _fit(sheet: Sheet) -> str:
    term = f"{targets(sheet)}[#] * weights[#]" if sheet.method == "inverse" else "z[#]**2"
    return f"-(({_sum(sheet, term)}) / 2)"


def _complexity(sheet: Sheet) -> str:
    if sheet.method == "cholesky":
        return f"-({_sum(sheet, 'log(L[#, #])')})"
    if sheet.problem.n <= ON_PAPER:
        return "-log(det) / 2"
    return f"-(({_sum(sheet, 'log(pivots[#])')}) / 2)"


def targets(sheet: Sheet) -> str:
    """Name what Ky⁻¹ multiplies: with a prior mean of zero, that is y itself."""
    return "y" if sheet.problem.mean == 0 else "residuals"


FORMULAS: dict[str, Callable[..., str]] = {
    "Ky": _Ky,
    "det": _det,
    "adjugate": _adjugate,
    "Ky_inv": _Ky_inv,
    "L": _L,
    "beta": _beta,
    "prior": lambda s, i: _sum(s, f"H[{i}, #] * beta[#]", _coefficients(s)),
    "prior_star": lambda s, j: _sum(s, f"H_star[{j}, #] * beta[#]", _coefficients(s)),
    "residuals": lambda s, i: f"y[{i}] - prior[{i}]",
    "z": _z,
    "weights": _weights,
    "mean": _mean,
    "A": lambda s, i, j: _sum(s, f"Ky_inv[{i}, #] * K_star[#, {j}]"),
    "V": _V,
    "R": lambda s, j, a: f"H_star[{j}, {a}] - ({_sum(s, f'K_star[#, {j}] * G[#, {a}]')})",
    "cov": _cov,
    "variance": lambda s, j: f"cov[{j}, {j}]",
    "std": _std,
    "fit": _fit,
    "complexity": _complexity,
    "constant": lambda s: "-n / 2 * log(2 * pi)",
    "lml": lambda s: "fit + complexity + constant",
}
