"""Forward and back substitution, for one right-hand side.

    L z = b:   z[i] = (b[i] - Σ_{k<i} L[i, k] z[k]) / L[i, i]

Each loop takes four rows of L at a time, so that every z[k] that it fetches is used four times.
Multiplying by 1 / L[i, i] lets the slow division start before the sum is ready.
"""

from functools import partial

from ..inputs import Array
from .jit import ANY_ORDER, Entry, Matrix, Vector, shared, summing
from .machine import dense, flush_subnormals, restore

FEW = 2  # right-hand sides that are quicker one by one than in a panel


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
def _substitute(L: Matrix, b: Vector, transposed: bool) -> None:
    if transposed:
        back(L, b)
    else:
        forward(L, b)


@partial(shared, fastmath=ANY_ORDER)
def forward(L: Matrix, z: Vector) -> None:
    """Replace b by L⁻¹ b."""
    mode, head = flush_subnormals(), len(z) % 4
    for i in range(head):
        for k in range(i):
            z[i] -= L[i, k] * z[k]
        z[i] /= L[i, i]
    for i in range(head, len(z), 4):
        La, Lb, Lc, Ld = dense(L[i]), dense(L[i + 1]), dense(L[i + 2]), dense(L[i + 3])
        a, b, c, d = z[i], z[i + 1], z[i + 2], z[i + 3]
        for k in range(i):
            a, b, c, d = a - La[k] * z[k], b - Lb[k] * z[k], c - Lc[k] * z[k], d - Ld[k] * z[k]
        z[i] = a = a * (1 / La[i])
        z[i + 1] = b = (b - Lb[i] * a) * (1 / Lb[i + 1])
        z[i + 2] = c = (c - Lc[i] * a - Lc[i + 1] * b) * (1 / Lc[i + 2])
        z[i + 3] = (d - Ld[i] * a - Ld[i + 1] * b - Ld[i + 2] * c) * (1 / Ld[i + 3])
    restore(mode)


@shared
def back(L: Matrix, w: Vector) -> None:
    """Replace z by L⁻ᵀ z: finish w[i] from the bottom, and take its share off those above."""
    mode = flush_subnormals()
    for stop in range(len(w), 0, -4):
        top = max(stop - 4, 0)
        for i in range(stop - 1, top - 1, -1):
            w[i] *= 1 / L[i, i]
            for k in range(top, i):
                w[k] -= L[i, k] * w[i]
        if top > 0:
            La, Lb, Lc, Ld = dense(L[top]), dense(L[top + 1]), dense(L[top + 2]), dense(L[top + 3])
            a, b, c, d = w[top], w[top + 1], w[top + 2], w[top + 3]
            for k in range(top):
                w[k] = w[k] - La[k] * a - Lb[k] * b - Lc[k] * c - Ld[k] * d
    restore(mode)


@summing
def dot(a: Array, b: Array) -> float:
    """Σ_j a[j] b[j], over the length of a."""
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total
