"""Factorise Ky = L Lᵀ, adding jitter only where Ky is numerically singular."""

from contextlib import suppress
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from . import compiled
from .inputs import Array, require_memory
from .kernels import Kernel
from .solvable import SINGULAR, invalid_kernel

Verdict = Literal["regular", "singular", "close"]


class Factor(NamedTuple):
    """The Cholesky factor of Ky + jitter I."""

    L: Array  # n × n; only its lower triangle has meaning
    jitter: float
    trace: float  # of Ky, without jitter
    # The larger array that L is a corner of. Models may share a factor, so the first one that
    # extends it takes this out of the list.
    room: list[Array]


def factorise(kernel: Kernel, X: Array, noise: Array, earlier: Factor | None = None) -> Factor:
    """Return the factor for the points X, in one n × n array.

    `earlier` is the factor of the first rows, or of all. It is extended, at O(n²) for each new row,
    unless jitter is involved: that grows with the trace, and so changes the whole diagonal.
    """
    n = len(X)
    if earlier is not None and len(earlier.L) == n:
        return earlier
    if earlier is not None and earlier.jitter:
        earlier = None
    program, room = compiled.as_program(kernel, X.shape[1]), _room_for(n, earlier)
    L = room[:n, :n]

    def factors_with(shift: float) -> bool:
        compiled.fill_Ky(program, X, noise + shift, L)
        return compiled.cholesky(L)

    known, trace = (0, 0.0) if earlier is None else (len(earlier.L), earlier.trace)
    trace += compiled.fill_Ky(program, X, noise, L[known:])
    delta = SINGULAR * trace
    if not 0 < delta < np.inf:
        raise invalid_kernel(kernel)

    verdict: Verdict = "singular"
    if compiled.cholesky(L, known):
        # The eigenvalues of K + noise I are at least the noise.
        verdict = "regular" if noise[noise.argmin()] >= delta else _quick_verdict(L, delta)
    if verdict != "regular" and earlier is not None:
        return factorise(kernel, X, noise)  # in a new array, as the earlier rows are still in use
    # Where it is too close to call, ask whether Ky - δI has a factor.
    if verdict == "regular" or (verdict == "close" and factors_with(-delta) and factors_with(0.0)):
        return Factor(L, 0.0, trace, [room])
    if not factors_with(delta):
        raise invalid_kernel(kernel)
    return Factor(L, delta, trace, [])


def _room_for(n: int, earlier: Factor | None) -> Array:
    """Return a square array of n rows or more, with the earlier factor in its corner."""
    if earlier is not None:
        with suppress(IndexError):
            if len(room := earlier.room.pop()) >= n:
                return room
    # A model that has been updated once will be again. Rows that are an odd number of cache lines
    # apart do not compete for the same places in the cache.
    size = (n + (0 if earlier is None else n // 16)) // 16 * 16 + 24
    require_memory("Ky", n, n, "An exact GP needs it whole: learn from fewer rows.")
    room = np.empty((size, size))
    if earlier is not None:
        room[: len(earlier.L), : len(earlier.L)] = earlier.L
    return room


def _quick_verdict(L: Array, delta: float) -> Verdict:
    """Say in O(n²) whether L Lᵀ has an eigenvalue under δ, unless it has one close to δ.

    Multiplying by δ Ky⁻¹ scales a vector's part along each eigenvector by δ / λ. If the vector
    grows, some λ is under δ. If it all but vanishes, none is, unless a random start happened to be
    at right angles to that eigenvector, to ten decimals.
    """
    v, length = _random_start(len(L)), np.inf
    for _ in range(8):
        v = compiled.back_substitute(L, compiled.forward_substitute(L, delta * v))
        before, length = length, np.sqrt(np.square(v).sum())
        if length < 1e-10:
            return "regular"
        if not length < before:
            return "singular"
    return "close"


@lru_cache(maxsize=8)
def _random_start(n: int) -> Array:
    return np.random.default_rng(0).standard_normal(n)
