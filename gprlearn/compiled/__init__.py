"""The compiled loops: the only part of the package that imports Numba.

To read it from the bottom up: `lanes` and `panels` are the vector types; `evaluation` is the kernel
formulas and `arithmetic` the n³ loops; `cholesky`, `prediction` and `gradient` are whole jobs.
`jit`, `machine` and `threads` are the plumbing under them.
"""

from .blas import serial_blas
from .cholesky import cholesky
from .covariance import covariance_matrix, fill_Ky, mirror
from .gradient import contract
from .prediction import project
from .products import add_outer_products, inner_products, orthogonalise, remove_projection
from .program import as_program
from .substitution import FEW, back_substitute, forward_substitute
from .threads import workers_for
from .triangular import inverse, inverse_factor, whiten

__all__ = [
    "FEW",
    "add_outer_products",
    "as_program",
    "back_substitute",
    "cholesky",
    "contract",
    "covariance_matrix",
    "fill_Ky",
    "forward_substitute",
    "inner_products",
    "inverse",
    "inverse_factor",
    "mirror",
    "orthogonalise",
    "project",
    "remove_projection",
    "serial_blas",
    "whiten",
    "workers_for",
]
