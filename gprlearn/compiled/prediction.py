"""Predict tile by tile: build a few columns of K*, use them, and drop them."""

import numpy as np

from ..inputs import Array
from ..solvable import ALLOWED_NEGATIVE
from . import program as op
from .jit import Counter, Matrix, ReadMatrix, inner
from .lanes import WIDTH
from .machine import claim, dense
from .panels import copy_in, new_panels, solve
from .program import Program, Steps, Terms
from .rows import BLOCK, dot, kernel_row, work_per_value
from .substitution import FEW, forward
from .threads import Loop, tile_height, workers_for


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
        _project.run(workers, *program, Z, W, offset, W, X, WIDTH, out)
    else:
        _project.run(workers, *program, Z, W, offset, L, X, tile_height(n, m, workers), out)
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
    n, wants_variance, in_panels = Z.shape[1], len(out) > len(W), len(X) > FEW
    scratch, squares = np.empty((2, len(steps), BLOCK)), np.empty(WIDTH)
    # Rows of k* pass through here, a block at a time if they need not be kept whole.
    rows = np.empty((min(WIDTH, len(X)), BLOCK if in_panels else max(n, BLOCK)))
    room = new_panels(height if wants_variance and in_panels else 0, n)
    prior, varies = scratch[0, -1, :1], False
    for s in range(len(steps)):
        varies |= steps[s].operation == op.LINEAR or steps[s].operation == op.CUSTOM

    for top in range(0, len(X), height):
        if not claim(counter, top):
            continue
        queries, results = X[top : top + height], out[:, top : top + height]
        panels = room[: -(-len(queries) // WIDTH)]
        for first in range(0, len(queries), WIDTH):
            count = min(WIDTH, len(queries) - first)
            for start in range(0, n, BLOCK):
                block, left = Z[:, start : start + BLOCK], 0 if in_panels else start
                k_stars = rows[:count, left : left + block.shape[1]]
                for q in range(first, first + count):
                    k_star = dense(k_stars[q - first])
                    kernel_row(steps, terms, dense(queries[q]), block, k_star, scratch)
                    for c in range(len(W)):
                        so_far = results[c, q] if start else 0.0
                        results[c, q] = so_far + dot(k_star, dense(W[c, start:]))
                if len(panels):
                    copy_in(k_stars, panels[first // WIDTH :, start:], 1.0)
        for q in range(len(queries)):
            results[0, q] += offset
        if not wants_variance:
            continue

        if in_panels:
            solve(L, panels, np.int64(0), n)
        for q in range(len(queries)):
            if not in_panels:
                forward(L, rows[q, :n])
                squares[q] = dot(rows[q, :n], rows[q, :n])
            elif q % WIDTH == 0:
                _sum_squares(panels[q // WIDTH], squares)
            if varies or q == 0:
                kernel_row(steps, terms, dense(queries[q]), queries[q : q + 1].T, prior, scratch)
            variance = prior[0] - squares[q % WIDTH]
            # Rounding can take it just under zero; only a kernel that is no covariance goes further.
            is_valid = variance >= -ALLOWED_NEGATIVE * prior[0]
            results[-1, q] = max(variance, 0.0) if is_valid else np.nan


@inner
def _sum_squares(panel: Array, squares: Array) -> None:
    for q in range(WIDTH):
        squares[q] = 0.0
    for i in range(len(panel)):
        for q in range(WIDTH):
            squares[q] += panel[i, q] * panel[i, q]
