"""The n³ arithmetic: multiplying and solving, for WIDTH vectors at once.

A panel holds WIDTH vectors side by side, so that panel[i] is entry i of each and fills a few vector
registers. Substitution on a panel is then the textbook loop, with `Lanes` in place of numbers.
Each loop takes four rows of the matrix at a time, so that every panel[k] fetched is used four times.

Every sum runs over k in rising order, so no result depends on block sizes or thread counts.
"""

from typing import Any

import numpy as np

from ..inputs import Array
from .jit import allocating, inlined, inner
from .lanes import WIDTH, column, less, load, store
from .machine import dense, flush_subnormals, restore

# A block of the matrix this large stays in a core's own cache while it serves every panel in turn.
ROWS, DEPTH = 96, 512


@allocating
def new_panels(vectors: int, n: int) -> Array:
    """Return room for this many vectors of length n: panels × n × WIDTH, aligned to cache lines."""
    count = -(-vectors // WIDTH)
    space = np.empty(count * n * WIDTH + 8)
    first = -(np.int64(space.ctypes.data) // 8) % 8
    return space[first : first + count * n * WIDTH].reshape(count, n, WIDTH)


@inner
def copy_in(B: Array, panels: Array, scale: float) -> None:
    """Put scale times each row of B into a lane of its own."""
    for top in range(0, len(B), WIDTH):
        rows, panel = B[top:], panels[top // WIDTH]
        for i in range(B.shape[1]):
            store(panel, i, scale, column(rows, i))


@inner
def copy_out(panels: Array, B: Array) -> None:
    """Put each lane back into its row of B."""
    for top in range(0, len(B), WIDTH):
        for start in range(0, B.shape[1], 64):  # a piece that stays in the fastest cache
            piece = panels[top // WIDTH, start:]
            for q in range(min(WIDTH, len(B) - top)):
                row = dense(B[top + q, start : start + 64])
                for i in range(len(row)):
                    row[i] = dense(piece[i])[q]


@inner
def subtract_product(A: Array, vectors: Array, totals: Array) -> None:
    """t[i] -= Σ_k A[i, k] v[k], for each lane v of `vectors` and its lane t of `totals`."""
    mode = flush_subnormals()
    for top in range(0, len(A), ROWS):
        for start in range(0, A.shape[1], DEPTH):
            block = A[top : top + ROWS, start : start + DEPTH]
            for p in range(len(vectors)):
                v, t = vectors[p, start:], totals[p, top:]
                for i in range(0, len(block), 4):
                    (ib, ic, id), (a, b, c, d) = _remainders(block, v, t, i, block.shape[1])
                    store(t, i, 1.0, a)
                    store(t, ib, 1.0, b)
                    store(t, ic, 1.0, c)
                    store(t, id, 1.0, d)
    restore(mode)


@inner
def solve(L: Array, panels: Array, start: int, stop: int) -> None:
    """Replace b[i] by z[i] = (b[i] - Σ_{k<i} L[i, k] z[k]) / L[i, i], for i from start to stop."""
    mode = flush_subnormals()
    for top in range(start, stop, ROWS):
        bottom = min(top + ROWS, stop)
        subtract_product(L[top:bottom, :top], panels, panels[:, top:])
        corner = L[top:bottom, top:bottom]
        for p in range(len(panels)):
            z = panels[p, top:]
            for i in range(0, len(corner), 4):
                (ib, ic, id), (a, b, c, d) = _remainders(corner, z, z, i, i)
                Lb, Lc, Ld = dense(corner[ib]), dense(corner[ic]), dense(corner[id])
                a = store(z, i, 1 / corner[i, i], a)
                if ib > i:
                    b = store(z, ib, 1 / Lb[ib], less(b, Lb[i], a))
                if ic > ib:
                    c = store(z, ic, 1 / Lc[ic], less(less(c, Lc[i], a), Lc[ib], b))
                if id > ic:
                    store(z, id, 1 / Ld[id], less(less(less(d, Ld[i], a), Ld[ib], b), Ld[ic], c))
    restore(mode)


@inlined
def _remainders(A: Array, v: Array, t: Array, i: int, known: int) -> tuple[Any, Any]:
    """Return the three rows after i, and t[r] - Σ_{k<known} A[r, k] v[k] for i and each of them."""
    last = len(A) - 1  # past the end, repeat the last row
    ib, ic, id = min(i + 1, last), min(i + 2, last), min(i + 3, last)
    Aa, Ab, Ac, Ad = dense(A[i]), dense(A[ib]), dense(A[ic]), dense(A[id])
    a, b, c, d = load(t, i), load(t, ib), load(t, ic), load(t, id)
    for k in range(known):  # nearly all the time of learning and predicting is spent here
        z = load(v, k)
        a, b, c, d = less(a, Aa[k], z), less(b, Ab[k], z), less(c, Ac[k], z), less(d, Ad[k], z)
    return (ib, ic, id), (a, b, c, d)
