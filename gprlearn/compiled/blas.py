"""SciPy's BLAS, on blocks of row-major matrices, in place.

Fortran reads our rows as its columns. So each call below states the transposed equation, and our
lower triangle is its upper one.
"""

from llvmlite.binding import add_symbol
from numba.extending import get_cython_function_address

from ..inputs import Array
from .jit import inner
from .machine import call_fortran

# An address would differ in the next process and spoil the cache; a name is looked up on loading.
for _name in ("dgemm", "dsyrk"):
    add_symbol(f"gprlearn_{_name}", get_cython_function_address("scipy.linalg.cython_blas", _name))

PLAIN, TRANSPOSED, UPPER = (ord(letter) for letter in "NTU")


@inner
def _stride(A: Array) -> int:
    """Return the distance from one row to the next, in entries."""
    return max(A.strides[0] // 8, A.shape[1], 1)


@inner
def add_product(C: Array, sign: float, A: Array, B: Array) -> None:
    """C += sign * A Bᵀ, where A is p × k, B is q × k and C is p × q."""
    (p, q), k = C.shape, A.shape[1]
    call_fortran(
        "gprlearn_dgemm",
        (TRANSPOSED, PLAIN, q, p, k, sign, B, _stride(B), A, _stride(A), 1.0, C, _stride(C)),
    )


@inner
def add_square(C: Array, sign: float, A: Array) -> None:
    """C += sign * A Aᵀ, in the lower triangle only."""
    p, k = A.shape
    call_fortran(
        "gprlearn_dsyrk", (UPPER, TRANSPOSED, p, k, sign, A, _stride(A), 1.0, C, _stride(C))
    )
