"""The worked solution as a lecturer would write it: why, the formula, the numbers, the result."""

from collections.abc import Iterable, Iterator

import numpy as np

from ..inputs import plural
from .cells import ON_PAPER, line, pivots, targets
from .document import Block, Code, Equation, Matrices, Matrix, More, Paragraph, Section
from .kernel_cells import combination, definition, kernel_cell, metric_of, part_names
from .notation import symbols
from .problem import SIDES
from .rounding import SYMMETRIC
from .sheet import MOST_SHOWN, Sheet

Blocks = Iterator[Block]
Index = tuple[int, ...]
FEW = 3  # so many cells are all worked


def narrate(sheet: Sheet, cautions: list[str]) -> list[Section]:
    """Return the numbered sections. `cautions` are said where the solve begins."""
    solve = _inverse if sheet.method == "inverse" else _cholesky
    title = "The inverse" if sheet.method == "inverse" else "The Cholesky factor"
    parts: list[tuple[str, Iterable[Block]]] = [
        ("Givens", _givens(sheet)),
        ("Squared distances", _distances(sheet)),
        ("Kernel values", _kernel_values(sheet)),
        ("Covariance of the observations", _Ky(sheet)),
        ("Covariance with the queries", _K_star(sheet)),
        ("Covariance among the queries", _K_star_star(sheet)),
        ("The joint covariance", _joint(sheet)),
        (title, [*map(Paragraph, cautions), *solve(sheet)]),
        ("The prior mean", _prior(sheet)),
        ("The weights", _weights(sheet)),
        ("The mean", _mean(sheet)),
        ("The covariance", _cov(sheet)),
        ("The standard deviation", _std(sheet)),
        ("The log marginal likelihood", _lml(sheet)),
        ("The answer", _answer(sheet)),
    ]
    written = [(title, list(blocks)) for title, blocks in parts]
    needed = [(title, blocks) for title, blocks in written if blocks]
    return [Section(f"{i}. {title}", blocks) for i, (title, blocks) in enumerate(needed, 1)]


def _formula(left: str, *right: str) -> Equation:
    return Equation(symbols(left), [symbols(side) for side in right])


def _shown(sheet: Sheet, *names: str) -> Matrices:
    return Matrices([sheet.matrix(name) for name in names])


def _cells_of(sheet: Sheet, name: str) -> list[Index]:
    """List the cells that take work: a symmetric or triangular matrix has half as many."""
    half = name in SYMMETRIC or name == "L"
    return [i for i in np.ndindex(sheet.values(name).shape) if not half or i[0] >= i[1]]


def _worked(sheet: Sheet, name: str, cells: list[Index] | None = None, most: int = FEW) -> Blocks:
    """Work every cell if there are at most `most`. Otherwise work one, and offer the others."""
    cells = cells or _cells_of(sheet, name)
    shown = cells if len(cells) <= most else cells[: 1 if most < MOST_SHOWN else FEW]

    def lines(chosen: Iterable[Index]) -> list[Equation]:
        if name in SIDES:
            return [e for i, j in chosen for e in kernel_cell(sheet, name, i, j, False)]
        return [line(sheet, name, *index) for index in chosen]

    yield from lines(shown)
    if len(shown) < len(cells) and max(sheet.problem.n, sheet.problem.m) <= MOST_SHOWN:
        yield More(lines(cells[len(shown) :]))


def _givens(sheet: Sheet) -> Blocks:
    problem = sheet.problem
    yield Paragraph(
        f"From {plural(problem.n, 'training point')}, the rows of `X`, with targets `y`, predict "
        f"the function at {plural(problem.m, 'query point')}, the rows of `X_star`. Rows and "
        f"columns count from 0. Numbers are computed in full and printed to "
        f"{plural(sheet.decimals, 'decimal')}, so the last digit can differ from a calculator's."
    )
    yield _shown(sheet, "X", "y", *(() if problem.has_one_noise else ("noise",)), "X_star")
    yield Paragraph("The kernel says how alike the function's values are at two points.")
    parts = part_names(problem.kernel)
    if len(parts) > 1:
        yield _formula("k", combination(problem.kernel))
    for name, part in parts:
        yield Code(repr(part) if len(parts) == 1 else f"{name} = {part!r}")
        yield from definition(name, part, problem)
    noise = "Each row has its own noise variance, in `noise`"
    if problem.has_one_noise:
        noise = f"The noise variance is `noise == {_literal(sheet, 'noise', 0)}`"
    if problem.estimates_mean:
        yield Paragraph(f"{noise}, and the prior mean is an unknown {_trend(sheet)}.")
    else:
        mean = _literal(sheet.where(y=problem.mean), "y")
        yield Paragraph(f"{noise}, and the prior mean is `prior == {mean}`.")


def _literal(sheet: Sheet, name: str, *index: int) -> str:
    """Quote a printed number, so that a formula keeps its digits."""
    return repr(sheet.number(name, index).short())


def _trend(sheet: Sheet) -> str:
    return "constant" if sheet.problem.mean == "constant" else "linear function of the inputs"


def _distances(sheet: Sheet) -> Blocks:
    problem = sheet.problem
    parts = [(name, metric_of(part, problem)) for name, part in part_names(problem.kernel)]
    for metric in dict.fromkeys(metric for _, metric in parts if metric):
        users = " and ".join(f"`{name}`" for name, used in parts if used == metric)
        columns = "the columns `c`"
        if len(metric.columns) < problem.X.shape[1]:
            columns += f" = {', '.join(map(str, metric.columns))}"
        names = {block: metric.name(block) for block in SIDES}
        yield Paragraph(
            f"All that matters to {users if len(parts) > 1 else 'the kernel'} is how far apart two "
            f"points are, so sum over {columns}: `{names['K']}` is among the training points, "
            f"`{names['K_star']}` from them to the queries, and `{names['K_star_star']}` among "
            "the queries."
        )
        yield _formula(names["K"], metric.formula())
        if problem.n > 1:
            yield metric.cell(sheet, "K", 1, 0)
        yield metric.cell(sheet, "K_star", *_largest_first(sheet)[0])
        local = sheet.where(**{name: metric.between(problem, b) for b, name in names.items()})
        yield _shown(local, *names.values())


def _kernel_values(sheet: Sheet) -> Blocks:
    problem = sheet.problem
    yield Paragraph(
        "Putting each pair of training points into the kernel gives the prior covariance of the "
        "function's values there; the order within a pair makes no difference."
    )
    yield _formula("K[i, j]", "k(X[i], X[j])")
    yield from _worked(sheet, "K", _off_diagonal_first(sheet, "K"), most=1)
    parts = part_names(problem.kernel)
    local = sheet.where(**{name: problem.covariances(part, "K") for name, part in parts})
    yield _shown(local, *(name for name, _ in parts if len(parts) > 1), "K")


def _off_diagonal_first(sheet: Sheet, name: str) -> list[Index]:
    return sorted(_cells_of(sheet, name), key=lambda index: index[0] == index[1])


def _largest_first(sheet: Sheet) -> list[Index]:
    """List the cells of K*, led by one that is worth working if only one is worked."""
    cells = _cells_of(sheet, "K_star")
    largest = max(cells, key=sheet.values("K_star").__getitem__)
    is_in_view = max(sheet.problem.n, sheet.problem.m) <= MOST_SHOWN
    return sorted(cells, key=lambda index: is_in_view and len(cells) > FEW and index != largest)


def _Ky(sheet: Sheet) -> Blocks:
    problem = sheet.problem
    yield Paragraph(
        "Each observation has noise of its own, independent of the others', so the noise variance "
        "is added on the diagonal only."
    )
    formula = "K + noise * I" if problem.has_one_noise else "K + diag(noise)"
    if problem.jitter:
        yield Paragraph(
            "That alone is numerically singular here, so the model also adds a jitter of "
            f"`jitter == {_literal(sheet, 'jitter')}`, which is `'1e-13'` of the trace."
        )
        formula += " + jitter * I"
    yield _formula("Ky", formula)
    yield from _worked(sheet, "Ky", [(i, i) for i in range(problem.n)], most=1)
    yield _shown(sheet, "Ky")


def _K_star(sheet: Sheet) -> Blocks:
    yield Paragraph(
        "The data inform a query only through its covariance with them: `K_star` has a row for "
        "each training point and a column for each query, and no noise."
    )
    yield _formula("K_star[i, j]", "k(X[i], X_star[j])")
    yield from _worked(sheet, "K_star", _largest_first(sheet))
    yield _shown(sheet, "K_star")


def _K_star_star(sheet: Sheet) -> Blocks:
    yield Paragraph(
        "This is the uncertainty at the queries before any data are seen; it has no noise, because "
        "it is the function that is predicted, and not a new measurement of it."
    )
    yield _formula("K_star_star[i, j]", "k(X_star[i], X_star[j])")
    yield from _worked(sheet, "K_star_star", _off_diagonal_first(sheet, "K_star_star"), most=1)
    yield _shown(sheet, "K_star_star")


def _joint(sheet: Sheet) -> Blocks:
    c = sheet.record
    yield Paragraph(
        "The observations and the function's values at the queries are one Gaussian vector with "
        "this covariance, and to predict is to condition its second part on its first."
    )
    labels = [["Ky", "K_star"], ["K_star.T", "K_star_star"]]
    blocks = Matrix(symbols("joint"), [[symbols(label) for label in row] for row in labels], (1, 1))
    local = sheet.where(joint=np.block([[c.Ky, c.K_star], [c.K_star.T, c.K_star_star]]))
    yield Matrices([blocks, local.matrix("joint", split=sheet.problem.n)])


def _inverse(sheet: Sheet) -> Blocks:
    n = sheet.problem.n
    why = "Conditioning divides by `Ky`, so that points which tell the same story count only once"
    if n == 1:
        yield Paragraph(f"{why}; with one point, the inverse is a reciprocal.")
    elif n <= ON_PAPER:
        how = "swap the diagonal entries and negate the other two"
        if n == 3:
            how = "each entry is a signed determinant of the other two rows and columns"
        yield Paragraph(f"{why}. The inverse is the adjugate ({how}) over the determinant.")
        yield _formula("Ky_inv", "adjugate / det")
        if n == 3:
            yield from _worked(sheet, "adjugate", most=6)
        yield _shown(sheet, "adjugate")
        yield line(sheet, "det")
    else:
        yield Paragraph(
            f"{why}. At this size, use Gauss-Jordan elimination or a computer, and keep the pivots "
            "for later: their product is `det`. Since `Ky @ Ky_inv == I`, any entry can be checked "
            "against the rest of its column."
        )
    yield from _worked(sheet, "Ky_inv")
    yield _shown(sheet.where(pivots=pivots(sheet)), "Ky_inv", *["pivots"] * (n > ON_PAPER))


def _cholesky(sheet: Sheet) -> Blocks:
    yield Paragraph(
        "Conditioning divides by `Ky`. The stable way is to write `Ky == L @ L.T` with `L` lower "
        "triangular, found row by row, and then to solve with `L`."
    )
    yield _formula("L[i, i]", "sqrt(Ky[i, i] - before(k, i, L[i, k]**2))")
    yield _formula("L[i, j]", "(Ky[i, j] - before(k, j, L[i, k] * L[j, k])) / L[j, j]")
    yield from _worked(sheet, "L", most=21)
    yield _shown(sheet, "L")


def _prior(sheet: Sheet) -> Blocks:
    problem = sheet.problem
    if problem.mean == 0:
        return
    if problem.estimates_mean:
        basis = "a 1 for each point"
        if problem.mean == "linear":
            basis += ", followed by its inputs less their averages over the training points"
        yield Paragraph(
            f"The prior mean is an unknown {_trend(sheet)}, `prior == H @ beta`, where `H` holds "
            f"{basis}. Generalised least squares estimates `beta`, and `B` is its covariance."
        )
        yield _formula("G", "Ky_inv @ H")
        yield _formula("B", "(H.T @ G)**-1")
        yield _formula("beta", "B @ G.T @ y")
        yield _shown(sheet, "H", "H_star", "G", "B")
        yield from _worked(sheet, "beta")
        yield from _worked(sheet, "prior", most=1)
        yield from _worked(sheet, "prior_star", most=1)
        yield _shown(sheet, "beta", "prior", "prior_star")
    yield Paragraph("The kernel describes departures from the prior mean, so take that off first.")
    yield _formula("residuals", "y - prior")
    yield from _worked(sheet, "residuals", most=1)
    yield _shown(sheet, "residuals")


def _weights(sheet: Sheet) -> Blocks:
    y = targets(sheet)
    why = "Each training point gets one weight, which serves for every query"
    if sheet.method == "inverse":
        yield Paragraph(f"{why}.")
        yield _formula("weights", f"Ky_inv @ {y}")
        yield from _worked(sheet, "weights", most=MOST_SHOWN)
        yield _shown(sheet, "weights")
        return
    yield Paragraph(f"{why}: `Ky @ weights == {y}`. First solve `L @ z == {y}` from the top.")
    yield _formula("z[i]", f"({y}[i] - before(k, i, L[i, k] * z[k])) / L[i, i]")
    yield from _worked(sheet, "z", most=MOST_SHOWN)
    yield Paragraph("Then solve `L.T @ weights == z` from the bottom.")
    yield _formula("weights[i]", "(z[i] - after(k, i, L[k, i] * weights[k])) / L[i, i]")
    yield from _worked(sheet, "weights", _cells_of(sheet, "weights")[::-1], most=MOST_SHOWN)
    yield _shown(sheet, "z", "weights")


def _mean(sheet: Sheet) -> Blocks:
    has_prior = sheet.problem.mean != 0
    yield Paragraph(
        "The mean is a weighted sum, in which each training point counts by its covariance with "
        f"the query{', added to the prior mean there' * has_prior}."
    )
    yield _formula("mean", "prior_star + " * has_prior + "K_star.T @ weights")
    yield from _worked(sheet, "mean")
    if sheet.problem.m > 1:
        yield _shown(sheet, "mean")


def _cov(sheet: Sheet) -> Blocks:
    inverse, estimated = sheet.method == "inverse", sheet.problem.estimates_mean
    helper, extra = "A" if inverse else "V", " + R @ B @ R.T" * estimated
    yield Paragraph(
        "What the data explain is taken from the prior covariance, whatever their targets are"
        f"{', and the last term puts back what is unknown about `beta`' * estimated}."
    )
    shorter = "K_star.T @ A" if inverse else "V.T @ V"
    yield _formula(
        "cov",
        f"K_star_star - K_star.T @ Ky_inv @ K_star{extra}",
        f"K_star_star - {shorter}{extra}",
    )
    how = "`A == Ky_inv @ K_star`" if inverse else "`V`, by solving `L @ V == K_star` from the top"
    yield Paragraph(f"First find {how}{', and `R == H_star - K_star.T @ G`' * estimated}.")
    by_column = sorted(_cells_of(sheet, helper), key=lambda index: index[::-1])
    yield from _worked(sheet, helper, by_column, most=FEW if inverse else MOST_SHOWN)
    if estimated:
        yield from _worked(sheet, "R", most=1)
    yield _shown(sheet, helper, *["R"] * estimated)
    yield from _worked(sheet, "cov")
    if sheet.problem.m > 1:
        yield _shown(sheet, "cov")


def _std(sheet: Sheet) -> Blocks:
    yield Paragraph(
        "The diagonal of `cov` holds the variances, and their square roots are in the units of "
        "`y`. For a new measurement, add the noise variance before taking the root."
    )
    yield _formula("std[j]", "sqrt(variance[j])", "sqrt(cov[j, j])")
    yield from _worked(sheet, "std")


def _lml(sheet: Sheet) -> Blocks:
    y = targets(sheet)
    yield Paragraph(
        "This scores the kernel and the noise by how probable they make the targets: it rewards a "
        "close fit, and charges for a prior that could have fitted anything."
    )
    terms = {
        "fit": f"-({y}.T @ weights) / 2" if sheet.method == "inverse" else "-(z.T @ z) / 2",
        "complexity": "-log(det) / 2" if sheet.method == "inverse" else "-total(i, log(L[i, i]))",
        "constant": "-n / 2 * log(2 * pi)",
    }
    for name, formula in terms.items():
        left, stages = line(sheet, name)
        yield Equation(left, list(dict.fromkeys([symbols(formula), *stages])))
    yield line(sheet, "lml")


def _answer(sheet: Sheet) -> Blocks:
    if sheet.problem.m > 1:
        yield Paragraph("Each row is one query.")
        yield _shown(sheet, "X_star", "mean", "std")
        return
    mean, std = (_literal(sheet, name, 0) for name in ("mean", "std"))
    yield Paragraph(f"At the query, `mean == {mean}` and `std == {std}`.")
