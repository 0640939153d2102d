"""Predict tile by tile: build a few columns of K*, use them, and drop them."""

import numpy as np

from ..inputs import Array
from ..solvable import ALLOWED_NEGATIVE
from . import program as op
from .jit import Counter, Matrix, ReadMatrix, inner
from .machine import claim, dense
from .program import Program, Steps, Terms
from .rows import BLOCK, dot, kernel_row, work_per_value
from .substitution import LEAF, new_panel
from .threads import Loop, workers_for
from .triangular import blas_for, whiten_tile, whitening_height


def project(
    program: Program, Z: Array, W: Array, offset: float, L: Array | None, X: Array
) -> Array:
    """Return the rows of W K* for the m queries X, with `offset` added to the first.

    Z holds the n training points, d × n, and each row of W is a vector of n weights. Given L, one
    more row follows: the variance k(x, x) - ‖L⁻¹ k*‖², or NaN where that is plainly negative.
    """
    m, n = len(X), Z.shape[1]
    out = np.empty((len(W) + (L is not None), m))
    X = np.ascontiguousarray(X)
    workers = workers_for(m * n * (work_per_value(*program) + (0 if L is None else n)))
    if L is None:  # W stands in for it, unread
        _project.run(workers, *program, Z, W, offset, W, X, 8 * (1 + BLOCK // n), out)
    else:
        with blas_for(L, m):
            _project.run(
                workers, *program, Z, W, offset, L, X, whitening_height(n, m, workers), out
            )
    return out


@Loop
def _project(
    counter: Counter,
    steps: Steps,
    terms: Terms,
    Z: ReadMatrix,
    W: Matrix,
    offset: float,
    L: Matrix,
    X: ReadMatrix,
    height: int,
    out: Matrix,
) -> None:
    scratch = np.empty((2, len(steps), BLOCK))
    tile = np.empty((min(height, len(X)) if len(out) > len(W) else 1, Z.shape[1]))  # rows are k*
    panel = new_panel(min(len(L), LEAF))
    for top in range(0, len(X), height):
        if not claim(counter, top):
            continue
        queries, results = X[top : top + height], out[:, top : top + height]
        _project_tile(
            steps, terms, Z, W, L, queries, results, tile[: len(queries), :], scratch, panel
        )
        for q in range(len(queries)):
            results[0, q] += offset


@inner
def _project_tile(
    steps: Steps,
    terms: Terms,
    Z: Array,
    W: Array,
    L: Array,
    X: Array,
    out: Array,
    tile: Array,
    scratch: Array,
    panel: Array,
) -> None:
    n, wants_variance = Z.shape[1], len(out) > len(W)
    for start in range(0, n, BLOCK):
        for q in range(len(X)):
            k_star = dense(tile[q if wants_variance else 0, start : start + BLOCK])
            kernel_row(steps, terms, dense(X[q]), Z[:, start : start + BLOCK], k_star, scratch)
            for c in range(len(W)):
                out[c, q] = dot(k_star, dense(W[c, start:])) + (out[c, q] if start else 0.0)
    if not wants_variance:
        return

    whiten_tile(L, tile, panel)
    prior, varies = scratch[0, -1, :1], False
    for s in range(len(steps)):
        varies |= steps[s].operation == op.LINEAR or steps[s].operation == op.CUSTOM
    for q in range(len(X)):
        if varies or q == 0:
            kernel_row(steps, terms, dense(X[q]), X[q : q + 1].T, prior, scratch)
        variance = prior[0] - dot(dense(tile[q]), dense(tile[q]))
        # Rounding can take it just under zero; only a kernel that is no covariance goes further.
        out[-1, q] = max(variance, 0.0) if variance >= -ALLOWED_NEGATIVE * prior[0] else np.nan
