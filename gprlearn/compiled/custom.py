"""Compile a user's kernel function into a routine that the cached loops call by its address."""

from functools import cache
from typing import Any

import numpy as np
from numba import from_dtype
from numba.core.errors import NumbaError
from numba.np.unsafe.ndarray import to_fixed_tuple

from ..inputs import Array
from ..kernels import Custom
from .jit import Matrix, ReadMatrix, address_of, njit, numba_type
from .lanes import WIDTH


@cache  # which also keeps the machine code alive
def compile_custom(kernel_class: type[Custom], term: np.dtype) -> tuple[int, Any]:
    """Return the address of a function that sets out[i, q] = k(X[i], points[:, q]), and itself."""
    function = getattr(kernel_class.function, "py_func", kernel_class.function)
    # Numba would otherwise answer x1[5] on a point of two columns with whatever lies in memory.
    k = njit(boundscheck=True, error_model="numpy", forceinline=True)(function)
    p = len(kernel_class.hyperparameter_signature.parameters)

    @njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
    def fill(terms: Any, X: Array, points: Array, out: Array) -> None:
        d = len(terms) - p  # the terms are the columns, and then the hyperparameters
        x1, x2, given = np.empty(d), np.empty(d), np.empty(p)
        for t in range(p):
            given[t] = terms[d + t].value
        values: Any = to_fixed_tuple(given, p)  # type: ignore[call-arg]
        for i in range(len(X)):
            for q in range(WIDTH):
                for t in range(d):  # fresh copies, in case the function writes to its arguments
                    x1[t], x2[t] = X[i, terms[t].column], points[terms[t].column, q]
                out[i, q] = k(x1, x2, *values)

    @njit(no_cpython_wrapper=True, no_cfunc_wrapper=True)
    def guarded(terms: Any, X: Array, points: Array, out: Array) -> None:
        try:
            fill(terms, X, points, out)
        except Exception:  # an exception cannot leave a thread, but a NaN is noticed later
            out[: len(X)] = np.nan

    signature = (from_dtype(term)[::1], *map(numba_type, (ReadMatrix, Matrix, Matrix)))
    try:
        guarded.compile(signature)
    except NumbaError as error:
        raise TypeError(
            f"Numba cannot compile the kernel {kernel_class.__name__}; its reason is above. Return "
            "one number, and use only arithmetic, loops, math, NumPy and functions marked "
            "@numba.njit. gprlearn.reference.GPR runs any Python."
        ) from error
    return address_of(guarded, signature), guarded
