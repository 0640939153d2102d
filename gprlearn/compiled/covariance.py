"""Fill covariance matrices, a strip of rows at a time."""

import numpy as np

from ..inputs import Array, require_memory
from ..kernels import Kernel
from ..solvable import invalid_kernel
from .jit import Counter, Entry, Matrix, ReadMatrix, Vector, inner
from .machine import claim, dense
from .program import Program, Steps, Terms, as_program
from .rows import BLOCK, kernel_row, transposed, work_per_value
from .threads import Loop, workers_for

STRIP = 16  # rows that a thread claims at once; also a whole number of vector registers


def covariance_matrix(kernel: Kernel, A: Array, B: Array | None = None) -> Array:
    """Return K[i, j] = k(A[i], B[j]). Without B, it is k(A, A), and exactly symmetric."""
    shape = len(A), len(A if B is None else B)
    require_memory("The covariance matrix", *shape, "Use fewer points at a time.")
    program, K = as_program(kernel, A.shape[1]), np.empty(shape)
    Z, is_square = transposed(A if B is None else B), B is None
    workers = workers_for(K.size * work_per_value(*program))
    _fill.run(workers, *program, np.ascontiguousarray(A), Z, K, is_square, is_square)
    if not kernel.is_stationary and not np.isfinite(K).all():
        raise invalid_kernel(kernel)
    return K


def fill_Ky(program: Program, X: Array, Z: Array, noise: Array, rows: Array) -> float:
    """Fill the last rows of Ky's lower triangle, and return their share of its trace.

    Z holds all n points, d × n. X and `noise` are those of the rows to fill, which may be all.
    """
    workers = workers_for(rows.size * work_per_value(*program) / 2)
    _fill.run(workers, *program, np.ascontiguousarray(X), Z, rows, True, False)
    return _add_noise.compiled(rows, noise)  # type: ignore[no-any-return]


def mirror(K: Array) -> None:
    """Copy K's lower triangle into its upper one."""
    workers = workers_for(20 * K.size)
    _mirror.run(workers, K)


@Loop
def _fill(
    counter: Counter,
    steps: Steps,
    terms: Terms,
    X: ReadMatrix,
    Z: ReadMatrix,
    K: Matrix,
    lower: bool,
    mirrored: bool,
) -> None:
    rows, columns = K.shape
    scratch = np.empty((2, len(steps), BLOCK))
    for top in range(0, rows, STRIP):
        if not claim(counter, top):
            continue
        bottom = min(top + STRIP, rows)
        # Going a little past the diagonal is quicker than ending each row on part of a vector.
        width = columns - rows + bottom if lower else columns
        # A block of Z serves the whole strip before the next is fetched from memory.
        for start in range(0, width, BLOCK):
            stop = min(start + BLOCK, width)
            for i in range(top, bottom):
                row = dense(K[i, start:stop])
                kernel_row(steps, terms, dense(X[i]), Z[:, start:stop], row, scratch)
            if mirrored:
                _mirror_block(K, top, bottom, start, stop)


@Entry
def _add_noise(rows: Matrix, noise: Vector) -> float:
    trace, first = 0.0, rows.shape[1] - len(rows)
    for i in range(len(rows)):
        rows[i, first + i] += noise[i]
        trace += rows[i, first + i]
    return trace


@Loop
def _mirror(counter: Counter, K: Matrix) -> None:
    for top in range(0, len(K), STRIP):
        if claim(counter, top):
            bottom = min(top + STRIP, len(K))
            _mirror_block(K, top, bottom, np.int64(0), bottom)


@inner
def _mirror_block(K: Array, top: int, bottom: int, start: int, stop: int) -> None:
    for j in range(start, stop):
        first = max(top, j + 1)
        source, target = K[first:bottom, j], dense(K[j, first:bottom])
        for i in range(len(target)):
            target[i] = source[i]
