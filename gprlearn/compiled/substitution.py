"""Forward and back substitution, on one thread.

    L z = b:   z[i] = (b[i] - Σ_{k<i} L[i, k] z[k]) / L[i, i]

Each loop takes four rows of L at a time, so that every z[k] that it fetches is used four times.
"""

from typing import Any

import numpy as np

from ..inputs import Array
from .jit import allocating, inlined, inner, summing
from .lanes import WIDTH, column, less, load, store
from .machine import dense

# These loops run at the speed of a matrix product while their part of L stays in the cache.
# A larger L is cut into leaves of this size, and BLAS multiplies by the blocks between them.
LEAF = 1008


@summing
def forward(L: Array, z: Array) -> None:
    """Replace b by L⁻¹ b."""
    head = len(z) % 4
    for i in range(head):
        for k in range(i):
            z[i] -= L[i, k] * z[k]
        z[i] /= L[i, i]
    for i in range(head, len(z), 4):
        La, Lb, Lc, Ld = dense(L[i]), dense(L[i + 1]), dense(L[i + 2]), dense(L[i + 3])
        a, b, c, d = z[i], z[i + 1], z[i + 2], z[i + 3]
        for k in range(i):
            a, b, c, d = a - La[k] * z[k], b - Lb[k] * z[k], c - Lc[k] * z[k], d - Ld[k] * z[k]
        z[i] = a = a / La[i]
        z[i + 1] = b = (b - Lb[i] * a) / Lb[i + 1]
        z[i + 2] = c = (c - Lc[i] * a - Lc[i + 1] * b) / Lc[i + 2]
        z[i + 3] = (d - Ld[i] * a - Ld[i + 1] * b - Ld[i + 2] * c) / Ld[i + 3]


@inner
def back(L: Array, w: Array) -> None:
    """Replace z by L⁻ᵀ z: finish w[i] from the bottom, and take its share off those above."""
    for stop in range(len(w), 0, -4):
        top = max(stop - 4, 0)
        for i in range(stop - 1, top - 1, -1):
            w[i] /= L[i, i]
            for k in range(top, i):
                w[k] -= L[i, k] * w[i]
        if top > 0:
            La, Lb, Lc, Ld = dense(L[top]), dense(L[top + 1]), dense(L[top + 2]), dense(L[top + 3])
            a, b, c, d = w[top], w[top + 1], w[top + 2], w[top + 3]
            for k in range(top):
                w[k] = w[k] - La[k] * a - Lb[k] * b - Lc[k] * c - Ld[k] * d


@allocating
def new_panel(n: int) -> Array:
    """Return room for WIDTH vectors of length n, side by side, and for a last group of four."""
    return np.empty((n + 3, WIDTH))


@inner
def forward_lanes(L: Array, B: Array, panel: Array, start: int, stop: int) -> None:
    """Solve L z = b for up to WIDTH rows b of B at once: panel[i, q] becomes z[i] of row q.

    Does entries `start` to `stop`, given those before.
    """
    for i in range(start, stop, 4):
        La, Lb, Lc, Ld, a, b, c, d = _remainders(L, B, panel, i, i)
        a = store(panel, i, 1 / La[i], a)
        if i + 1 < stop:
            b = store(panel, i + 1, 1 / Lb[i + 1], less(b, Lb[i], a))
        if i + 2 < stop:
            c = store(panel, i + 2, 1 / Lc[i + 2], less(less(c, Lc[i], a), Lc[i + 1], b))
        if i + 3 < stop:
            d = less(less(less(d, Ld[i], a), Ld[i + 1], b), Ld[i + 2], c)
            store(panel, i + 3, 1 / Ld[i + 3], d)


@inner
def subtract_lanes(A: Array, B: Array, panel: Array, known: int, out: Array) -> None:
    """out[i, q] = B[q, i] - Σ_{k<known} A[i, k] panel[k, q], for each row i of A."""
    for i in range(0, len(A), 4):
        _, _, _, _, a, b, c, d = _remainders(A, B, panel, i, known)
        store(out, i, 1.0, a)
        store(out, i + 1, 1.0, b)
        store(out, i + 2, 1.0, c)
        store(out, i + 3, 1.0, d)


@inlined
def _remainders(L: Array, B: Array, panel: Array, i: int, known: int) -> tuple[Any, ...]:
    """Return four rows of L from i on, and b[i] - Σ_{k<known} L[i, k] z[k] for each of them."""
    last = len(L) - 1  # past the end, repeat the last row
    ib, ic, id = min(i + 1, last), min(i + 2, last), min(i + 3, last)
    La, Lb, Lc, Ld = dense(L[i]), dense(L[ib]), dense(L[ic]), dense(L[id])
    a, b, c, d = column(B, i), column(B, ib), column(B, ic), column(B, id)
    for k in range(known):  # nearly all the time of learning and predicting is spent here
        z = load(panel, k)
        a, b, c, d = less(a, La[k], z), less(b, Lb[k], z), less(c, Lc[k], z), less(d, Ld[k], z)
    return La, Lb, Lc, Ld, a, b, c, d


@inner
def copy_out(panel: Array, B: Array, start: int, stop: int) -> None:
    """B[q, i] = panel[i, q], for i from `start` to `stop`."""
    for first in range(start, stop, 64):  # a piece of the panel that stays in the fastest cache
        piece = panel[first : min(first + 64, stop)]
        for q in range(len(B)):
            row, source = dense(B[q, first:]), piece[:, q]
            for i in range(len(piece)):
                row[i] = source[i]
