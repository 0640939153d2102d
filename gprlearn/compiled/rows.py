"""Evaluate a kernel along one row: one point x against a block Z of points.

Z is stored transposed, d × count, so that every inner loop runs along adjacent memory and does
the same thing to each point. That is the shape of loop that becomes vector instructions.
"""

import math
from typing import Any

import numpy as np

from ..inputs import Array
from . import program as op
from .elementary import LOG2_E, exp2, log1p, phase, sin_pi
from .jit import inlined, inner, summing
from .machine import call_fortran, dense, interleave
from .program import Steps, Terms

BLOCK = 512  # points at a time: few enough that a step's row is still in the fastest cache
HUGE = 1e300  # r² is capped here, so that no formula meets ∞ × 0
KERNEL_WORK = 50  # one value takes about as long as this many operations of a matrix product


def work_per_value(steps: Steps, terms: Terms) -> int:
    """Estimate the cost of one kernel value, to decide whether threads are worth waking."""
    return KERNEL_WORK * len(steps) + 4 * len(terms)


@inner
def kernel_row(steps: Steps, terms: Terms, x: Array, Z: Array, out: Array, scratch: Array) -> None:
    """out[j] = k(x, Z[:, j]). `scratch` is 2 × len(steps) × BLOCK.

    Of the last block, scratch[0, s] is left holding step s's values, and scratch[1, s] its r².
    """
    for start in range(0, len(out), BLOCK):
        stop = min(start + BLOCK, len(out))
        count, block = stop - start, Z[:, start:stop]
        for s in range(len(steps)):
            step = steps[s]
            k = out[start:stop] if s == len(steps) - 1 else scratch[0, s, :count]
            own_terms, r2 = terms[step.first : step.last], scratch[1, s, :count]
            if step.operation == op.SUM or step.operation == op.PRODUCT:
                left, right = scratch[0, step.left], scratch[0, step.right]
                for j in range(count):
                    k[j] = left[j] + right[j] if step.operation == op.SUM else left[j] * right[j]
            elif step.operation == op.CUSTOM:
                custom_row(step.address, own_terms, x, block, k)
            elif step.operation == op.CONSTANT:
                _set(k, step.theta)
            elif step.operation == op.LINEAR:
                _linear(step.theta, own_terms, x, block, k)
            else:
                _set(r2, 0.0)
                if step.operation == op.PERIODIC:
                    _add_chords(step.shape, own_terms, x, block, r2)
                else:
                    _add_squares(own_terms, x, block, r2)
                _profile(step, r2, k)


@inlined
def _profile(step: Any, r2: Array, k: Array) -> None:
    """k as a function of r², for each kernel that depends on distance alone."""
    theta = step.theta
    if step.operation == op.RBF or step.operation == op.PERIODIC:
        for j in range(len(k)):
            k[j] = theta * exp2(-0.5 * LOG2_E * r2[j])
    elif step.operation == op.RATIONAL:
        alpha = step.shape
        for j in range(len(k)):
            k[j] = theta * exp2(-alpha * LOG2_E * log1p(min(r2[j] * (0.5 / alpha), HUGE)))
    else:
        two_nu, a, b = matern_terms(step.operation)
        for j in range(len(k)):
            s = math.sqrt(two_nu * min(r2[j], HUGE))
            k[j] = theta * ((1.0 + s * (a + b * s)) * exp2(-LOG2_E * s))
    interleave()


@inlined
def matern_terms(operation: int) -> tuple[float, float, float]:
    """Return 2 nu, a and b, where k = theta (1 + a s + b s²) exp(-s) and s² = 2 nu r²."""
    if operation == op.MATERN_1:
        return 1.0, 0.0, 0.0
    return (3.0, 1.0, 0.0) if operation == op.MATERN_3 else (5.0, 1.0, 1 / 3)


@inlined
def _add_squares(terms: Terms, x: Array, Z: Array, r2: Array) -> None:
    """r²[j] += Σ_c ((x[c] - Z[c, j]) / len_scale[c])².

    Subtracting before scaling is what keeps the difference of two timestamps exact.
    """
    whole = len(terms) - len(terms) % 4
    for t in range(0, whole, 4):  # four columns for each load and store of r²
        x0, z0, s0 = unpack(terms[t], x, Z)
        x1, z1, s1 = unpack(terms[t + 1], x, Z)
        x2, z2, s2 = unpack(terms[t + 2], x, Z)
        x3, z3, s3 = unpack(terms[t + 3], x, Z)
        for j in range(len(r2)):
            a, b, c, d = (x0 - z0[j]) * s0, (x1 - z1[j]) * s1, (x2 - z2[j]) * s2, (x3 - z3[j]) * s3
            r2[j] = r2[j] + a * a + b * b + c * c + d * d
    for t in range(whole, len(terms)):
        x0, z0, s0 = unpack(terms[t], x, Z)
        for j in range(len(r2)):
            a = (x0 - z0[j]) * s0
            r2[j] += a * a


@inlined
def _add_chords(period: float, terms: Terms, x: Array, Z: Array, r2: Array) -> None:
    """r²[j] += Σ_c (2 sin(π (x[c] - Z[c, j]) / period) / len_scale[c])².

    The periodic kernel is an RBF between points wrapped round a circle, and this is their distance.
    """
    for t in range(len(terms)):
        x0, z0, s0 = unpack(terms[t], x, Z)
        for j in range(len(r2)):
            chord = sin_pi(phase(x0 - z0[j], period)) * (2.0 * s0)
            r2[j] += chord * chord
    interleave()


@inlined
def _linear(theta: float, terms: Terms, x: Array, Z: Array, k: Array) -> None:
    """k[j] = theta Σ_c x[c] Z[c, j]."""
    _set(k, 0.0)
    for t in range(len(terms)):
        x0, z0, _ = unpack(terms[t], x, Z)
        for j in range(len(k)):
            k[j] += theta * x0 * z0[j]


@inlined
def custom_row(address: int, terms: Terms, x: Array, Z: Array, k: Array) -> None:
    """k[j] = the user's function of x and Z[:, j]."""
    call_fortran(address, (terms, len(terms), x, Z, Z.strides[0] // 8, k, len(k)))


@inlined
def unpack(term: Any, x: Array, Z: Array) -> tuple[float, Array, float]:
    """Return a term's column of x and of Z, and 1 / its length scale."""
    return x[term.column], dense(Z[term.column]), term.value


@inlined
def _set(row: Array, value: float) -> None:
    for j in range(len(row)):
        row[j] = value


@summing
def dot(a: Array, b: Array) -> float:
    """Σ_j a[j] b[j], over the length of a."""
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


def transposed(X: Array) -> Array:
    """Return n × d points as the d × n block that `kernel_row` reads."""
    return np.array(X.T, order="C")
