"""The Cholesky factor L, and solving with it.

Only the lower triangle of L is ever read, so its upper one may hold anything. The n³ work is
arranged to fall in matrix products, which is what BLAS does fastest, shared among our own threads.
"""

import numpy as np

from ..inputs import Array
from . import blas
from .jit import Counter, Entry, Matrix, Vector, inner, summing
from .machine import claim, dense
from .products import add_outer_products, add_squares
from .rows import dot
from .threads import PARALLEL_WORK, Loop, strip_height, team, tile_height

LEAF = 64  # BLAS's own triangular solve is slow, so it gets no more columns than this


def cholesky(A: Array, known: int = 0) -> bool:
    """Replace A's lower triangle by L, with L Lᵀ = A; False if A is not positive definite.

    The first `known` rows already hold L. Each round finishes one panel of columns::

        L11 L11ᵀ = A11,    L21 = A21 L11⁻ᵀ,    A22 ← A22 - L21 L21ᵀ
    """
    n = len(A)
    if known:
        whiten(A[:known, :known], A[known:, :known])
        add_outer_products(A[known:, known:], -1.0, A[known:, :known])
    with team((n - known) ** 3 / 3) as workers:
        panel = min(256, 32 * (2 + n // 512))
        start = known
        while (rest := n - start) ** 2 * panel > 4 * PARALLEL_WORK and rest > 2 * panel:
            stop = start + panel
            L11, L21, A22 = A[start:stop, start:stop], A[stop:, start:stop], A[stop:, stop:]
            if not _factorise.compiled(L11):
                return False
            _whiten.run(workers, L11, L21, tile_height(len(L21), workers, 256), False)
            add_squares.run(workers, A22, -1.0, L21, strip_height(len(L21), workers), False)
            start = stop
        return _factorise.compiled(A[start:, start:])  # type: ignore[no-any-return]


def whiten(L: Array, B: Array) -> None:
    """Replace each row b of B by L⁻¹ b."""
    with team(L.size * len(B)) as workers:
        _whiten.run(workers, L, B, tile_height(len(B), workers), False)


def inverse_factor(L: Array) -> Array:
    """Return the upper triangular W = L⁻ᵀ, so that Ky⁻¹ = W Wᵀ."""
    W = np.identity(len(L))
    with team(len(L) ** 3 / 3) as workers:
        _whiten.run(workers, L, W, strip_height(len(L), workers), True)
    return W


def forward_substitute(L: Array, b: Array) -> Array:
    """Return z with L z = b."""
    z = b.copy()
    _substitute.compiled(L, z, False)
    return z


def back_substitute(L: Array, z: Array) -> Array:
    """Return w with Lᵀ w = z."""
    w = z.copy()
    _substitute.compiled(L, w, True)
    return w


@Entry
def _factorise(A: Matrix) -> bool:
    succeeded = blas.factorise(A)
    for i in range(len(A)):  # LAPACK may let NaN and infinity through
        succeeded &= 0.0 < A[i, i] < np.inf
    return succeeded


@Loop
def _whiten(counter: Counter, L: Matrix, B: Matrix, height: int, upper: bool) -> None:
    for top in range(0, len(B), height):
        if claim(counter, top):
            skip = top if upper else 0  # leading zeros stay zero
            whiten_tile(L[skip:, skip:], B[top : top + height, skip:])


@Entry
def _substitute(L: Matrix, b: Vector, transposed: bool) -> None:
    if transposed:
        _back(L, b)
    else:
        _forward(L, b)


@inner
def whiten_tile(L: Array, B: Array) -> None:
    """Replace each row b of B by L⁻¹ b, on this thread.

    Solve the left half of the columns, take their effect off the right half with one matrix
    product, and solve the right half. The loop visits the halves in the order that recursion would.
    """
    if len(B) <= 3:  # too few rows to repay BLAS for rearranging L
        for i in range(len(B)):
            _forward(L, dense(B[i]))
        return
    for leaf in range(1, -(-len(L) // LEAF) + 1):
        start, stop = (leaf - 1) * LEAF, leaf * LEAF
        blas.solve_rows(L[start:stop, start:stop], B[:, start:stop])
        half = (leaf & -leaf) * LEAF  # the width of the left half that this leaf completes
        if stop < len(L):
            solved, unsolved = B[:, stop - half : stop], B[:, stop : stop + half]
            blas.add_product(unsolved, -1.0, solved, L[stop : stop + half, stop - half : stop])


@summing
def _forward(L: Array, z: Array) -> None:
    """z[i] = (z[i] - Σ_{k<i} L[i, k] z[k]) / L[i, i], four rows for each pass over z."""
    whole = len(z) - len(z) % 4
    for i in range(0, whole, 4):
        a, b, c, d = dense(L[i]), dense(L[i + 1]), dense(L[i + 2]), dense(L[i + 3])
        za, zb, zc, zd = z[i], z[i + 1], z[i + 2], z[i + 3]
        for k in range(i):
            za -= a[k] * z[k]
            zb -= b[k] * z[k]
            zc -= c[k] * z[k]
            zd -= d[k] * z[k]
        z[i] = za = za / a[i]
        z[i + 1] = zb = (zb - b[i] * za) / b[i + 1]
        z[i + 2] = zc = (zc - c[i] * za - c[i + 1] * zb) / c[i + 2]
        z[i + 3] = (zd - d[i] * za - d[i + 1] * zb - d[i + 2] * zc) / d[i + 3]
    for i in range(whole, len(z)):
        z[i] = (z[i] - dot(z[:i], dense(L[i]))) / L[i, i]


@inner
def _back(L: Array, w: Array) -> None:
    """Finish w[i] from the bottom, and take its share off the entries above, along L's row i."""
    for i in range(len(w) - 1, -1, -1):
        row = dense(L[i])
        w[i] = w_i = w[i] / row[i]
        for k in range(i):
            w[k] -= row[k] * w_i
