"""A kernel as data: a list of steps that the compiled loops follow.

`RBF() * Periodic() + Linear()` becomes five steps: RBF, PERIODIC, PRODUCT of 0 and 1, LINEAR, and
SUM of 2 and 3. Since only data change from one kernel to the next, nothing is compiled again.
"""

from functools import lru_cache
from typing import Annotated, Any

import numba
import numpy as np
from numpy.typing import NDArray

from .. import kernels
from .custom import compile_custom

SUM, PRODUCT, CUSTOM, CONSTANT, LINEAR, PERIODIC = range(6)
RBF, RATIONAL, MATERN_1, MATERN_3, MATERN_5 = range(6, 11)

OPERATIONS = {
    kernels.Sum: SUM,
    kernels.Product: PRODUCT,
    kernels.Constant: CONSTANT,
    kernels.Linear: LINEAR,
    kernels.Periodic: PERIODIC,
    kernels.RBF: RBF,
    kernels.RationalQuadratic: RATIONAL,
}
MATERN = {0.5: MATERN_1, 1.5: MATERN_3, 2.5: MATERN_5}

STEP = np.dtype(
    [
        ("operation", np.int64),
        ("left", np.int64),  # the earlier steps that a sum or product combines
        ("right", np.int64),
        ("theta", np.float64),
        ("shape", np.float64),  # alpha or the period
        ("address", np.int64),  # of a custom kernel's compiled function
        ("first", np.int64),  # this step's terms are terms[first:last]
        ("last", np.int64),
    ]
)
# A term is a column that a step looks at and 1 / its length scale, or a custom kernel's value.
TERM = np.dtype([("column", np.uint64), ("value", np.float64)])
NO_COLUMN = 2**32

Steps = Annotated[NDArray[Any], numba.from_dtype(STEP)[::1]]
Terms = Annotated[NDArray[Any], numba.from_dtype(TERM)[::1]]
Program = tuple[Steps, Terms]


@lru_cache(maxsize=64)
def as_program(kernel: kernels.Kernel, d: int) -> Program:
    """Return the steps and terms that evaluate `kernel` on points of d columns."""
    steps: list[tuple[float, ...]] = []
    terms: list[tuple[int, float]] = []

    def add(node: kernels.Kernel) -> int:
        if isinstance(node, kernels.Composite):
            left, right = add(node.left), add(node.right)
            steps.append((OPERATIONS[type(node)], left, right, 0.0, 0.0, 0, 0, 0))
            return len(steps) - 1
        assert isinstance(node, kernels.Part)
        values, columns, first = node.values, node.columns or range(d), len(terms)
        if isinstance(node, kernels.Custom):
            address = compile_custom(type(node), TERM)[0]
            terms.extend((column, 1.0) for column in columns)
            terms.extend((NO_COLUMN, getattr(node, name)) for name in values)
            steps.append((CUSTOM, 0, 0, 0.0, 0.0, address, first, len(terms)))
            return len(steps) - 1
        scales = values.get("len_scale", 1.0)
        scales = scales if isinstance(scales, tuple) else (scales,) * len(columns)
        terms.extend((column, 1 / scale) for column, scale in zip(columns, scales, strict=True))
        operation = MATERN[node.nu] if isinstance(node, kernels.Matern) else OPERATIONS[type(node)]
        shape: Any = values.get("alpha") or values.get("period", 0.0)
        steps.append((operation, 0, 0, node.theta, shape, 0, first, len(terms)))
        return len(steps) - 1

    add(kernel)
    return np.array(steps, STEP), np.array(terms, TERM)
