"""Matrix products and projections, on our own threads and SciPy's BLAS.

NumPy's `@` would wake a second BLAS, whose idle threads then spin on the cores that we need.
"""

import math

import numpy as np

from ..inputs import Array
from . import blas
from .jit import Counter, Entry, Matrix
from .lanes import WIDTH, column, store
from .machine import claim, dense
from .rows import dot
from .substitution import LEAF, copy_out, new_panel, subtract_lanes
from .threads import Loop, serial_blas, strip_height, tile_height, workers_for


def inner_products(A: Array, B: Array) -> Array:
    """Return A Bᵀ."""
    C = np.zeros((len(A), len(B)))
    add_inner_products(C, 1.0, A, B)
    return C


def add_inner_products(C: Array, sign: float, A: Array, B: Array) -> None:
    """C += sign * A Bᵀ."""
    workers = workers_for(2 * C.size * A.shape[1])
    with serial_blas():
        _add_inner_products.run(workers, C, sign, A, B, tile_height(len(C), workers))


def add_outer_products(C: Array, sign: float, A: Array, upper: bool = False) -> None:
    """C += sign * A Aᵀ, in the lower triangle. `upper` says that A is upper triangular."""
    workers = workers_for(C.size * A.shape[1] / (3 if upper else 1))
    if A.size <= LEAF**2:
        _add_outer_products_in_lanes.run(workers, C, sign, A, upper)
        return
    with serial_blas():
        _add_outer_products.run(workers, C, sign, A, strip_height(len(C), workers), upper)


def remove_projection(W: Array, Q: Array) -> None:
    """W ← W (I - Qᵀ Q): take from each row of W its parts along the orthonormal rows of Q."""
    add_inner_products(W, -1.0, inner_products(W, Q), Q.T.copy())


def orthogonalise(rows: Array) -> Array:
    """Make the rows orthogonal, and all but the last of length 1. Return the lower triangular Rᵀ.

    Row i as it was is Σ_j Rᵀ[i, j] times row j as it is now.
    """
    Rt = np.zeros((len(rows), len(rows)))
    _orthogonalise.compiled(rows, Rt)
    return Rt


@Loop
def _add_inner_products(
    counter: Counter, C: Matrix, sign: float, A: Matrix, B: Matrix, height: int
) -> None:
    for top in range(0, len(C), height):
        if claim(counter, top):
            blas.add_product(C[top : top + height], sign, A[top : top + height], B)


@Loop
def _add_outer_products(
    counter: Counter, C: Matrix, sign: float, A: Matrix, height: int, upper: bool
) -> None:
    # The wide strips at the bottom go first, so that the threads finish together.
    for bottom in range(len(C), 0, -height):
        if claim(counter, len(C) - bottom):
            top = max(bottom - height, 0)
            skip = top if upper else 0
            blas.add_product(C[top:bottom, :top], sign, A[top:bottom, skip:], A[:top, skip:])
            blas.add_square(C[top:bottom, top:bottom], sign, A[top:bottom, skip:])


@Loop
def _add_outer_products_in_lanes(
    counter: Counter, C: Matrix, sign: float, A: Matrix, upper: bool
) -> None:
    panel, out = new_panel(A.shape[1]), new_panel(len(C))
    for top in range(0, len(C), WIDTH):
        if claim(counter, top):
            bottom = min(top + WIDTH, len(C))
            above, rows = A[:bottom, top if upper else 0 :], C[top:bottom]
            for k in range(above.shape[1]):
                store(panel, k, -sign, column(above[top:], k))
            subtract_lanes(above, rows, panel, above.shape[1], out)
            copy_out(out, rows, np.int64(0), bottom)


@Entry
def _orthogonalise(rows: Matrix, Rt: Matrix) -> None:
    for i in range(len(rows)):
        row = dense(rows[i])
        for _ in range(2):  # Gram-Schmidt; the second sweep removes what rounding left
            for j in range(i):
                q = dense(rows[j])
                overlap = dot(q, row)
                Rt[i, j] += overlap
                for k in range(len(row)):
                    row[k] -= overlap * q[k]
        Rt[i, i] = length = math.sqrt(dot(row, row)) if i < len(rows) - 1 else 1.0
        for k in range(len(row)):
            row[k] /= length
