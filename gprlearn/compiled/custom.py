"""Compile a user's kernel function into a routine that the cached loops call by its address."""

from functools import cache
from typing import Any

import numpy as np
from numba import carray, cfunc, from_dtype, njit, types
from numba.core.errors import NumbaError
from numba.np.unsafe.ndarray import to_fixed_tuple

from ..inputs import Array
from ..kernels import Custom


@cache  # which also keeps the machine code alive
def row_function(kernel_class: type[Custom], term: np.dtype) -> Any:
    """Return a C function that fills out[j] = k(x, Z[:, j]) for a block Z of points."""
    # Numba would otherwise answer x1[5] on a point of two columns with whatever lies in memory.
    k = njit(
        getattr(kernel_class.function, "py_func", kernel_class.function),
        boundscheck=True,
        error_model="numpy",
        forceinline=True,
    )
    p = len(kernel_class.hyperparameter_signature.parameters)

    @njit(error_model="numpy")
    def fill(terms: Any, x: Any, Z: Any, stride: int, out: Array) -> None:
        d = len(terms) - p  # the terms are the columns, and then the hyperparameters
        space = np.empty(2 * d + p)
        x1, x2, given = space[:d], space[d : 2 * d], space[2 * d :]
        for i in range(p):
            given[i] = terms[d + i].value
        values: Any = to_fixed_tuple(given, p)  # type: ignore[call-arg]
        for j in range(len(out)):
            for c in range(d):  # fresh copies, in case the function writes to its arguments
                x1[c] = x[terms[c].column]
                x2[c] = Z[terms[c].column * stride + j]
            out[j] = k(x1, x2, *values)

    def row(terms: Any, size: Any, x: Any, Z: Any, stride: Any, out: Any, count: Any) -> None:
        results = carray(out, count[0])
        try:
            fill(carray(terms, size[0]), x, Z, stride[0], results)
        except Exception:  # an exception cannot cross C code, but a NaN is noticed later
            results[:] = np.nan

    floats, integer = types.CPointer(types.float64), types.CPointer(types.int32)
    records = types.CPointer(from_dtype(term))
    try:
        return cfunc(types.void(records, integer, floats, floats, integer, floats, integer))(row)
    except NumbaError as error:
        raise TypeError(
            f"Numba cannot compile the kernel {kernel_class.__name__}; its reason is above. Return "
            "one number, and use only arithmetic, loops, math, NumPy and functions marked "
            "@numba.njit. gprlearn.reference.GPR runs any Python."
        ) from error
