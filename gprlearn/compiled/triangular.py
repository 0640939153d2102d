"""Solving with the lower triangular L, for many right-hand sides.

Only the lower triangle of L is ever read, so its upper one may hold anything.
"""

import numpy as np

from ..inputs import Array
from .arithmetic import solve
from .jit import Counter, Matrix
from .lanes import WIDTH
from .machine import claim
from .panels import copy_in, copy_out, new_panels, panels_for
from .products import add_outer_products
from .substitution import FEW, forward_substitute
from .threads import Loop, tile_height, workers_for


def whiten(L: Array, B: Array) -> None:
    """Replace each row b of B by L⁻¹ b."""
    if len(B) <= FEW:
        for b in B:
            b[:] = forward_substitute(L, b)
        return
    workers = workers_for(L.size * len(B)) if len(B) > WIDTH else 1
    _whiten.run(workers, L, B, tile_height(len(L), len(B), workers), False)


def inverse_factor(L: Array, zeros: Array | None = None) -> Array:
    """Return the upper triangular W = L⁻ᵀ, in `zeros` if that n × n array is given."""
    n = len(L)
    W, workers = np.zeros((n, n)) if zeros is None else zeros, workers_for(n**3 / 3)
    W.reshape(-1)[:: n + 1] = 1.0
    _whiten.run(workers, L, W, tile_height(n, n, workers), True)
    return W


def inverse(L: Array) -> Array:
    """Return the lower triangle of (L Lᵀ)⁻¹ = W Wᵀ."""
    # Fresh memory is slow, so the two triangles share one array, too far apart for tiles to meet.
    n = len(L)
    gap = min(n, 2 * tile_height(n, n, 1))
    both = np.zeros((n + gap, n))
    add_outer_products(both[gap:], 1.0, inverse_factor(L, both[:n]), upper=True)
    return both[gap:]


@Loop
def _whiten(counter: Counter, L: Matrix, B: Matrix, height: int, upper: bool) -> None:
    room = new_panels(panels_for(height), len(L))
    for top in range(0, len(B), height):
        if claim(counter, top):
            skip = top if upper else 0  # leading zeros stay zero
            rows = B[top : top + height, skip:]
            panels = room[: panels_for(len(rows))]
            copy_in(rows, panels)
            solve(L[skip:, skip:], panels, 0, len(L) - skip)
            copy_out(panels, rows)
