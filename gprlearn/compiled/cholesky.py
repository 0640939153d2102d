"""The Cholesky factor: the lower triangular L with L Lᵀ = A.

Row i of L solves a triangular system in the rows above it, so a factorisation is forward
substitution over and over. The threads take WIDTH rows each, in turn, and follow one another down
the matrix: a thread needs the rows just above its own only at the very end.
"""

import math

import numpy as np

from ..inputs import Array
from .jit import Counter, Matrix, inner
from .lanes import WIDTH
from .machine import claim, give_way, observe, publish
from .products import add_outer_products
from .substitution import copy_out, forward_lanes, new_panel, subtract_lanes
from .threads import Loop, workers_for
from .triangular import whiten

WHOLE = 1600  # up to this size, the rows above stay in the cache
BLOCK = 288  # past it, finish this many columns at a time and let BLAS update the rest


def cholesky(A: Array, known: int = 0) -> bool:
    """Replace A's lower triangle by L; False if A is not positive definite.

    The first `known` rows already hold L. Given a finished corner L11, the rest follows from::

        L21 = A21 L11⁻ᵀ,    L22 L22ᵀ = A22 - L21 L21ᵀ
    """
    while True:
        if known:
            whiten(A[:known, :known], A[known:, :known])
            add_outer_products(A[known:, known:], -1.0, A[known:, :known])
            A = A[known:, known:]
        known = len(A) if len(A) <= WHOLE else BLOCK
        state = np.zeros(2, np.int64)
        _factorise.run(workers_for(known**3 / 3), A[:known, :known], state)
        if state[1] or known == len(A):
            return not state[1]


@Loop
def _factorise(counter: Counter, A: Matrix, state: Counter) -> None:
    """state[0] counts the finished rows, and state[1] is set on failure."""
    panel = new_panel(len(A))
    for top in range(0, len(A), WIDTH):
        if observe(state[1:]) or not claim(counter, top):
            continue
        bottom = min(top + WIDTH, len(A))
        L, rows, done = A[:bottom, :bottom], A[top:bottom, :bottom], np.int64(0)
        while done < top:
            ready = observe(state)
            if ready == done:
                give_way()
            forward_lanes(L, rows, panel, done, ready)
            copy_out(panel, rows, done, ready)
            done = ready
        subtract_lanes(rows, rows[:, top:], panel, top, panel[top:])
        if not _factorise_corner(panel[top:bottom], A[top:bottom, top:bottom]):
            publish(state[1:], 1)
        publish(state, bottom)


@inner
def _factorise_corner(A: Array, L: Array) -> bool:
    """The textbook loop, column by column, for the few entries next to the diagonal."""
    for j in range(len(L)):
        if not 0.0 < A[j, j] < math.inf:
            return False
        L[j, j] = pivot = math.sqrt(A[j, j])
        for i in range(j + 1, len(L)):
            L[i, j] = A[j, i] = A[j, i] / pivot
        for k in range(j + 1, len(L)):
            for i in range(k, len(L)):
                A[k, i] -= A[j, k] * A[j, i]
    return True
