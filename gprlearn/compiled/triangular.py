"""Solving with the lower triangular L, for one right-hand side or for thousands.

Only the lower triangle of L is ever read, so its upper one may hold anything.
"""

from contextlib import AbstractContextManager, nullcontext

import numpy as np

from ..inputs import Array
from . import blas
from .jit import Counter, Entry, Matrix, Vector, inner
from .lanes import WIDTH
from .machine import claim, dense
from .products import add_outer_products
from .substitution import LEAF, back, copy_out, forward, forward_lanes, new_panel
from .threads import TALLEST, Loop, serial_blas, strip_height, tile_height, workers_for

FEW = 2  # right-hand sides that are quicker one by one than in lanes
TILE_ENTRIES = 2**24  # all the threads' tiles together stay within 134 MB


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


def whiten(L: Array, B: Array) -> None:
    """Replace each row b of B by L⁻¹ b."""
    workers = workers_for(L.size * len(B)) if len(B) > WIDTH else 1
    with blas_for(L, len(B)):
        _whiten.run(workers, L, B, whitening_height(len(L), len(B), workers), False)


def inverse_factor(L: Array, zeros: Array | None = None) -> Array:
    """Return the upper triangular W = L⁻ᵀ, in `zeros` if that n × n array is given."""
    n = len(L)
    W, workers = np.zeros((n, n)) if zeros is None else zeros, workers_for(n**3 / 3)
    W.reshape(-1)[:: n + 1] = 1.0
    with blas_for(L, n):
        _whiten.run(workers, L, W, WIDTH if n <= LEAF else strip_height(n, workers), True)
    return W


def inverse(L: Array) -> Array:
    """Return the lower triangle of (L Lᵀ)⁻¹ = W Wᵀ."""
    # Fresh memory is slow, so the two triangles share one array, too far apart for tiles to meet.
    n = len(L)
    gap = min(n, 2 * (WIDTH if n <= LEAF else TALLEST))
    both = np.zeros((n + gap, n))
    add_outer_products(both[gap:], 1.0, inverse_factor(L, both[:n]), upper=True)
    return both[gap:]


def whitening_height(n: int, rows: int, workers: int) -> int:
    """Return how many right-hand sides of length n a thread should take at a time."""
    if n <= LEAF:
        return WIDTH * (1 + 100 // n)
    return tile_height(rows, workers, min(TALLEST, 1 + TILE_ENTRIES // (n * workers)))


def blas_for(L: Array, rows: int) -> AbstractContextManager[None]:
    """Return the context in which to call `whiten_tile`."""
    return serial_blas() if len(L) > LEAF and rows > FEW else nullcontext()


@Entry
def _substitute(L: Matrix, b: Vector, transposed: bool) -> None:
    if transposed:
        back(L, b)
    else:
        forward(L, b)


@Loop
def _whiten(counter: Counter, L: Matrix, B: Matrix, height: int, upper: bool) -> None:
    panel = new_panel(min(len(L), LEAF))
    for top in range(0, len(B), height):
        if claim(counter, top):
            skip = top if upper else 0  # leading zeros stay zero
            whiten_tile(L[skip:, skip:], B[top : top + height, skip:], panel)


@inner
def whiten_tile(L: Array, B: Array, panel: Array) -> None:
    """Replace each row b of B by L⁻¹ b, on this thread."""
    if len(B) <= FEW:
        for q in range(len(B)):
            forward(L, dense(B[q]))
        return
    for start in range(0, len(L), LEAF):
        stop = min(start + LEAF, len(L))
        for top in range(0, len(B), WIDTH):
            rows, first = B[top : top + WIDTH, start:stop], np.int64(0)
            forward_lanes(L[start:stop, start:stop], rows, panel, first, stop - start)
            copy_out(panel, rows, first, stop - start)
        if stop < len(L):
            blas.add_product(B[:, stop:], -1.0, B[:, start:stop], L[stop:, start:stop])
