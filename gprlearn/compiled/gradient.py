"""Σ_ij G[i, j] ∂K[i, j] for every hyperparameter at once, in one pass over the pairs of points.

No derivative matrix is ever stored. For each row, the kernel's steps are run forward to get their
values, and then backward, to hand each step the weights g that its own derivative is summed with:
a sum passes g on unchanged, and a product multiplies it by the other factor.
"""

import math
from typing import Any

import numpy as np

from ..inputs import Array
from ..kernels import Custom, Kernel, Value
from . import program as op
from .covariance import STRIP
from .elementary import log1p, phase, sin_pi
from .jit import Counter, Matrix, ReadMatrix, Vector, inlined, inner, summing
from .machine import claim, dense
from .program import Steps, Terms, as_program
from .rows import BLOCK, HUGE, custom_row, dot, kernel_row, matern_terms, unpack, work_per_value
from .threads import Loop, workers_for

STEP_SIZE = 1e-5  # in log value, for a custom kernel's central differences: about ∛ε


def contract(kernel: Kernel, X: Array, Z: Array, a: Array, b: Array, M: Array) -> dict[str, Value]:
    """Return ½ Σ_ij (a bᵀ - M)[i, j] ∂K[i, j] / ∂ log value, for each free value of the kernel.

    X is n × d and Z = Xᵀ. M is symmetric, and only its lower triangle is read.
    """
    steps, terms = as_program(kernel, X.shape[1])
    # Each strip keeps its own sums, so the result does not depend on which thread took it.
    sums = np.zeros((-(-len(X) // STRIP), 2 * len(steps) + len(terms)))
    workers = workers_for(M.size * work_per_value(steps, terms))
    _contract.run(workers, steps, terms, X, Z, a, b, M, sums)
    total = sums.sum(axis=0)
    by_theta, by_shape = total[: 2 * len(steps)].reshape(2, -1).tolist()
    by_term = total[2 * len(steps) :]

    gradient: dict[str, Value] = {}
    own_steps = [(s, step) for s, step in enumerate(steps.tolist()) if step[0] > op.PRODUCT]
    for (prefix, part), (s, (*_, first, last)) in zip(kernel.named_parts(), own_steps, strict=True):
        values, own = part.values, by_term[first:last]
        found: dict[str, Value]
        if isinstance(part, Custom):
            found = dict(zip(values, own[len(own) - len(values) :].tolist(), strict=True))
        else:
            by_len = own if isinstance(values.get("len_scale"), tuple) else float(own.sum())
            found = {"theta": by_theta[s], "len_scale": by_len}
        for name in values:
            if name not in part.fixed:
                gradient[prefix + name] = found.get(name, by_shape[s])
    return gradient


@Loop
def _contract(
    counter: Counter,
    steps: Steps,
    terms: Terms,
    X: ReadMatrix,
    Z: ReadMatrix,
    a: Vector,
    b: Vector,
    M: Matrix,
    sums: Matrix,
) -> None:
    scratch = np.empty((3, len(steps), BLOCK))  # each step's values, r² and weights g
    nudged = np.empty(len(terms), terms.dtype)
    for top in range(0, len(X), STRIP):
        if not claim(counter, top):
            continue
        bottom = min(top + STRIP, len(X))
        for start in range(0, bottom, BLOCK):
            stop = min(start + BLOCK, bottom)
            block, k, g = Z[:, start:stop], scratch[0, -1, : stop - start], scratch[2, -1]
            for i in range(top, bottom):
                _weigh(i, start, a, b, dense(M[i, start:stop]), g)
                kernel_row(steps, terms, dense(X[i]), block, k, scratch)
                _backward(steps, terms, nudged, dense(X[i]), block, scratch, sums[top // STRIP])


@inner
def _weigh(i: int, start: int, a: Array, b: Array, M: Array, g: Array) -> None:
    """A pair under the diagonal stands for its mirror image too; the diagonal gets the ½."""
    a_i, b_i, a, b = a[i], b[i], a[start:], b[start:]
    for j in range(len(M)):
        g[j] = 0.5 * (a_i * b[j] + b_i * a[j]) - M[j]
    if i < start + len(M):
        g[i - start] *= 0.5
    for j in range(i - start + 1, len(M)):
        g[j] = 0.0


@inner
def _backward(
    steps: Steps, terms: Terms, nudged: Terms, x: Array, Z: Array, scratch: Array, sums: Array
) -> None:
    count, S = Z.shape[1], len(steps)
    for s in range(S - 1, -1, -1):
        step = steps[s]
        k, r2, g = scratch[0, s, :count], scratch[1, s, :count], scratch[2, s, :count]
        own_terms, by_term = terms[step.first : step.last], sums[2 * S + step.first :]
        if step.operation == op.SUM or step.operation == op.PRODUCT:
            for this, other in ((step.left, step.right), (step.right, step.left)):
                passed, factor = scratch[2, this], scratch[0, other]
                for j in range(count):
                    passed[j] = g[j] if step.operation == op.SUM else g[j] * factor[j]
        elif step.operation == op.CUSTOM:
            _differences(step.address, own_terms, nudged[: len(own_terms)], x, Z, g, r2, by_term)
        else:
            sums[s] += dot(g, k)  # ∂k / ∂ log theta = k
            if step.operation == op.RATIONAL:
                sums[S + s] += _by_alpha(step.shape, k, r2, g)
            if step.operation >= op.PERIODIC:
                _times_slope(step, k, r2, g)
                for t in range(len(own_terms)):
                    x0, z0, scale = unpack(own_terms[t], x, Z)
                    if step.operation == op.PERIODIC:
                        by_len, by_period = _by_chord(step.shape, x0, z0, scale, g)
                        by_term[t] += by_len
                        sums[S + s] += by_period
                    else:
                        by_term[t] += _by_len_scale(x0, z0, scale, g)


@inlined
def _times_slope(step: Any, k: Array, r2: Array, g: Array) -> None:
    """Multiply g by -2 ∂k / ∂r², since ∂k / ∂ log len_scale[c] is that times column c's r²."""
    if step.operation == op.RBF or step.operation == op.PERIODIC:
        for j in range(len(g)):
            g[j] *= k[j]
    elif step.operation == op.RATIONAL:
        half_over_alpha = 0.5 / step.shape
        for j in range(len(g)):
            g[j] *= k[j] / (1.0 + r2[j] * half_over_alpha)
    else:
        two_nu, a, b = matern_terms(step.operation)
        for j in range(len(g)):
            # The floor only meets r = 0, where each column's r² is 0 too.
            s = math.sqrt(two_nu * min(max(r2[j], 1e-200), HUGE))
            falling = (1.0 - a) + s * ((a - 2.0 * b) + b * s)  # the polynomial less its derivative
            g[j] *= k[j] * (two_nu * falling / (s * (1.0 + s * (a + b * s))))


@summing
def _by_len_scale(x0: float, z0: Array, scale: float, g: Array) -> float:
    """Σ_j g[j] ((x0 - z0[j]) / len_scale)²."""
    total = 0.0
    for j in range(len(g)):
        total += g[j] * _square(x0, z0[j], scale)
    return total


@inlined
def _square(x: float, z: float, scale: float) -> float:
    """Apart from the sum, so that the compiler may not reorder it and scale before subtracting."""
    scaled = (x - z) * scale
    return min(scaled * scaled, HUGE)


@summing
def _by_alpha(alpha: float, k: Array, r2: Array, g: Array) -> float:
    """Σ_j g[j] k[j] alpha (u / (1 + u) - log(1 + u)), where u = r² / (2 alpha)."""
    total = 0.0
    for j in range(len(g)):
        u = min(r2[j] * (0.5 / alpha), HUGE)
        total += g[j] * k[j] * (u / (1.0 + u) - log1p(u))
    return alpha * total


@summing
def _by_chord(period: float, x0: float, z0: Array, scale: float, g: Array) -> tuple[float, float]:
    """With φ = π Δ / period: Σ g (2 sin φ / len_scale)², and Σ g 4 φ sin φ cos φ / len_scale²."""
    by_len, by_period = 0.0, 0.0
    for j in range(len(g)):
        delta = x0 - z0[j]
        turns = phase(delta, period)
        sine, cosine = sin_pi(turns), sin_pi(0.5 - abs(turns))
        by_len += g[j] * sine * sine
        by_period += g[j] * delta * sine * cosine
    return 4 * scale * scale * by_len, 4 * scale * scale * math.pi / period * by_period


@inner
def _differences(
    address: int, terms: Terms, nudged: Terms, x: Array, Z: Array, g: Array, k: Array, sums: Array
) -> None:
    """Differentiate a custom kernel numerically, one value at a time."""
    for t in range(len(terms)):
        nudged[t] = terms[t]
    for t in range(len(terms)):
        if terms[t].column == op.NO_COLUMN:
            for step in (STEP_SIZE, -STEP_SIZE):
                nudged[t].value = terms[t].value * math.exp(step)
                custom_row(address, nudged, x, Z, k)
                sums[t] += dot(g, k) / (2 * step)
            nudged[t] = terms[t]
