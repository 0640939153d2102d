"""Evaluate a kernel between the rows of X and a panel of WIDTH points.

`points` is d × WIDTH, with one point in each lane, and the values come out as a panel too. Each
formula below is written for one pair of points, and vector instructions do it for all the lanes.
"""

from ..inputs import Array
from . import program as op
from .elementary import LOG2_E, exp2, log1p, phase, sin_pi
from .jit import Matrix, Panels, ReadMatrix, inlined, shared
from .lanes import Lanes, at_most, load, spread, sqrt, store
from .machine import call_compiled
from .program import Steps, Terms

BLOCK = 32  # rows of X at a time: few enough that a step's values are still in the fastest cache
HUGE = 1e300  # r² is capped here, so that no formula meets ∞ × 0
KERNEL_WORK = 50  # one value takes about as long as this many operations of a matrix product


def work_per_value(steps: Steps, terms: Terms) -> int:
    """Estimate the cost of one kernel value, to decide whether threads are worth waking."""
    return KERNEL_WORK * len(steps) + 4 * len(terms)


@shared
def custom_values(address: int, terms: Terms, X: ReadMatrix, points: Matrix, out: Matrix) -> None:
    """out[i, q] = the user's function of X[i] and point q."""
    call_compiled(address, (terms, X, points, out))


@shared
def evaluate(
    steps: Steps, terms: Terms, X: ReadMatrix, points: Matrix, out: Matrix, scratch: Panels
) -> None:
    """out[i, q] = k(X[i], points[:, q]). `scratch` is 2 len(steps) panels of length BLOCK.

    Of the last block, scratch[2 s] is left holding step s's values, and scratch[2 s + 1] its r².
    """
    for start in range(0, len(X), BLOCK):
        block = X[start : start + BLOCK]
        for s in range(len(steps)):
            step = steps[s]
            k, r2 = out[start:] if s == len(steps) - 1 else scratch[2 * s], scratch[2 * s + 1]
            own_terms = terms[step.first : step.last]
            if step.operation == op.SUM or step.operation == op.PRODUCT:
                left, right = scratch[2 * step.left], scratch[2 * step.right]
                for i in range(len(block)):
                    a, b = load(left, i), load(right, i)
                    store(k, i, a + b if step.operation == op.SUM else a * b)
            elif step.operation == op.CUSTOM:
                custom_values(step.address, own_terms, block, points, k)
            elif step.operation == op.CONSTANT:
                for i in range(len(block)):
                    store(k, i, spread(step.theta))
            elif step.operation == op.LINEAR:
                _linear(step.theta, own_terms, block, points, k)
            else:
                if step.operation == op.PERIODIC:
                    _squared_chords(step.shape, own_terms, block, points, r2)
                else:
                    _squared_distances(own_terms, block, points, r2)
                operation, theta, shape = step.operation, step.theta, step.shape
                for i in range(len(block)):
                    store(k, i, theta * _profile(operation, shape, load(r2, i)))


@inlined
def _profile(operation: int, alpha: float, r2: Lanes) -> Lanes:
    """k / theta as a function of r², for each kernel that depends on distance alone."""
    if operation == op.RBF or operation == op.PERIODIC:
        return exp2(-0.5 * LOG2_E * r2)
    if operation == op.RATIONAL:
        return exp2(-alpha * LOG2_E * log1p(at_most(0.5 / alpha * r2, HUGE)))
    two_nu, a, b = matern_terms(operation)
    s = sqrt(two_nu * at_most(r2, HUGE))
    return (1.0 + s * (a + b * s)) * exp2(-LOG2_E * s)


@inlined
def matern_terms(operation: int) -> tuple[float, float, float]:
    """Return 2 nu, a and b, where k = theta (1 + a s + b s²) exp(-s) and s² = 2 nu r²."""
    if operation == op.MATERN_1:
        return 1.0, 0.0, 0.0
    return (3.0, 1.0, 0.0) if operation == op.MATERN_3 else (5.0, 1.0, 1 / 3)


@inlined
def _squared_distances(terms: Terms, X: Array, points: Array, r2: Array) -> None:
    """r²[i] = Σ_c ((X[i, c] - points[c]) / len_scale[c])².

    Subtracting before scaling is what keeps the difference of two timestamps exact.
    """
    for i in range(0, len(X), 2):  # two rows at a time, so that neither sum waits for itself
        j = min(i + 1, len(X) - 1)
        sum_i = sum_j = spread(0.0)
        for t in range(len(terms)):
            c, scale = terms[t].column, terms[t].value
            z = load(points, c)
            a, b = (X[i, c] - z) * scale, (X[j, c] - z) * scale
            sum_i, sum_j = sum_i + a * a, sum_j + b * b
        store(r2, i, sum_i)
        store(r2, j, sum_j)


@inlined
def _squared_chords(period: float, terms: Terms, X: Array, points: Array, r2: Array) -> None:
    """r²[i] = Σ_c (2 sin(π (X[i, c] - points[c]) / period) / len_scale[c])².

    The periodic kernel is an RBF between points wrapped round a circle, and this is their distance.
    """
    for i in range(len(X)):
        sum_i = spread(0.0)
        for t in range(len(terms)):
            c, scale = terms[t].column, terms[t].value
            chord = sin_pi(phase(X[i, c] - load(points, c), period)) * (2.0 * scale)
            sum_i = sum_i + chord * chord
        store(r2, i, sum_i)


@inlined
def _linear(theta: float, terms: Terms, X: Array, points: Array, k: Array) -> None:
    """k[i] = theta Σ_c X[i, c] points[c]."""
    for i in range(len(X)):
        product = spread(0.0)
        for t in range(len(terms)):
            c = terms[t].column
            product = product + X[i, c] * load(points, c)
        store(k, i, theta * product)
