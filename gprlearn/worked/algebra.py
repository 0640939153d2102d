"""Linear algebra on one matrix or on a stack of them, which gives NaN and never raises.

One matrix goes through the loops of the reference path. A stack, which only serves to measure the
effect of rounding, goes through NumPy.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import reference
from ..inputs import Array


def times(matrix: Array, vector: Array) -> Array:
    return np.vecdot(matrix, vector[..., None, :])


def inverse(matrix: Array) -> Array:
    return _or_nan(np.linalg.inv, matrix)


def cholesky(matrix: Array) -> Array:
    if matrix.ndim > 2:
        return _or_nan(np.linalg.cholesky, matrix)
    L = reference.cholesky(matrix)
    return np.full_like(matrix, np.nan) if L is None else L


def forward(L: Array, columns: Array) -> Array:
    """L⁻¹ columns."""
    if _suits_the_loops(L):
        return np.array([reference.forward_substitute(L, b) for b in columns.T]).T
    return inverse(L) @ columns


def back(L: Array, columns: Array) -> Array:
    """L⁻ᵀ columns."""
    if _suits_the_loops(L):
        return np.array([reference.back_substitute(L, z) for z in columns.T]).T
    return inverse(L).mT @ columns


def _suits_the_loops(L: Array) -> bool:
    """They take one lower triangle: no stack, and no student's upper factor."""
    return L.ndim == 2 and not np.triu(L, 1).any()


def _or_nan(operation: Callable[..., Any], matrix: Array) -> Array:
    try:
        return operation(matrix)
    except np.linalg.LinAlgError:
        if matrix.ndim == 2:
            return np.full_like(matrix, np.nan)
        return np.array([_or_nan(operation, one) for one in matrix])
