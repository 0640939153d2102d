"""Σ_ij G[i, j] ∂K[i, j] for every hyperparameter at once, in one pass over the pairs of points.

No derivative matrix is ever stored. For each block of pairs, the kernel's steps are run forward to
get their values, and then backward, to hand each step the weights g that its own derivative is
summed with: a sum passes g on unchanged, and a product multiplies it by the other factor.
"""

import math

import numpy as np

from ..inputs import Array
from ..kernels import Custom, Kernel, Value
from . import program as op
from .elementary import log1p, phase, sin_pi
from .evaluation import BLOCK, HUGE, custom_values, evaluate, matern_terms, work_per_value
from .jit import Counter, Matrix, ReadMatrix, Vector, inlined, inner
from .lanes import WIDTH, Lanes, at_least, at_most, load, spread, sqrt, store, total
from .machine import claim, flush_subnormals, restore
from .panels import copy_in, new_panels
from .program import Steps, Terms, as_program
from .threads import Loop

STEP_SIZE = 1e-5  # in log value, for a custom kernel's central differences: about ∛ε


def contract(kernel: Kernel, X: Array, a: Array, b: Array, M: Array) -> dict[str, Value]:
    """Return ½ Σ_ij (a bᵀ - M)[i, j] ∂K[i, j] / ∂ log value, for each free value of the kernel.

    X is n × d. M is symmetric, and only its lower triangle is read.
    """
    steps, terms = as_program(kernel, X.shape[1])
    # Each strip keeps its own sums, so the result does not depend on which thread took it.
    sums = np.zeros((-(-len(X) // WIDTH), 2 * len(steps) + len(terms)))
    work = M.size * work_per_value(steps, terms)
    _contract.run(work, steps, terms, X, a, b, M, sums)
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
    a: Vector,
    b: Vector,
    M: Matrix,
    sums: Matrix,
) -> None:
    S, nudged = len(steps), np.empty(len(terms), terms.dtype)
    points, own_ab = new_panels(1, X.shape[1]), new_panels(1, 2)[0]
    scratch, weights = new_panels(2 * S, BLOCK), new_panels(S, BLOCK)
    mode = flush_subnormals()
    for bottom in range(len(X), 0, -WIDTH):
        if not claim(counter, len(X) - bottom):
            continue
        top, own_sums = max(bottom - WIDTH, 0), sums[(bottom - 1) // WIDTH]
        copy_in(X[top:bottom], points)
        for q in range(WIDTH):
            own_ab[0, q], own_ab[1, q] = a[min(top + q, bottom - 1)], b[min(top + q, bottom - 1)]
        for start in range(0, bottom, BLOCK):
            stop = min(start + BLOCK, bottom)
            copy_in(M[top:bottom, start:stop], weights[S - 1 :])
            _weigh(top, bottom, start, stop, a, b, own_ab, weights[S - 1])
            evaluate(steps, terms, X[start:stop], points[0], scratch[2 * S - 2], scratch)
            _backward(steps, terms, nudged, X[start:stop], points[0], scratch, weights, own_sums)
    restore(mode)


@inner
def _weigh(
    top: int, bottom: int, start: int, stop: int, a: Array, b: Array, own_ab: Array, g: Array
) -> None:
    """Turn M into the weights of pairs (i, j): i from `top` in the lanes, and j from `start`.

    A pair under the diagonal stands for its mirror image too; the diagonal gets the ½.
    """
    half_a, half_b = 0.5 * load(own_ab, 0), 0.5 * load(own_ab, 1)
    for j in range(start, stop):
        store(g, j - start, half_a * b[j] + half_b * a[j] - load(g, j - start))
    for j in range(max(start, top), stop):
        g[j - start, j - top] *= 0.5
        for q in range(WIDTH):
            g[j - start, q] = g[j - start, q] if j <= top + q < bottom else 0.0


@inner
def _backward(
    steps: Steps,
    terms: Terms,
    nudged: Terms,
    X: Array,
    points: Array,
    scratch: Array,
    weights: Array,
    sums: Array,
) -> None:
    S = len(steps)
    for s in range(S - 1, -1, -1):
        step, k, r2, g = steps[s], scratch[2 * s], scratch[2 * s + 1], weights[s, : len(X)]
        operation, shape = step.operation, step.shape
        own_terms, by_term = terms[step.first : step.last], sums[2 * S + step.first :]
        if operation == op.SUM or operation == op.PRODUCT:
            for this, other in ((step.left, step.right), (step.right, step.left)):
                passed, factor = weights[this], scratch[2 * other]
                for i in range(len(X)):
                    z = load(g, i)
                    store(passed, i, z if operation == op.SUM else z * load(factor, i))
            continue
        if operation == op.CUSTOM:
            _by_nudging(step.address, own_terms, nudged, X, points, g, r2, by_term)
            continue

        by_theta = by_alpha = spread(0.0)
        for i in range(len(X)):
            gk = load(g, i) * load(k, i)
            by_theta = by_theta + gk  # ∂k / ∂ log theta = k
            if operation == op.RATIONAL:  # ∂ log k / ∂ log alpha, with u = r² / (2 alpha)
                u = at_most(0.5 / shape * load(r2, i), HUGE)
                by_alpha = by_alpha + gk * (shape * (u / (1.0 + u) - log1p(u)))
            if operation >= op.PERIODIC:
                store(g, i, gk * _slope(operation, shape, load(r2, i)))
        sums[s] += total(by_theta)
        sums[S + s] += total(by_alpha)
        for t in range(len(own_terms) if operation >= op.PERIODIC else 0):
            c, scale = own_terms[t].column, own_terms[t].value
            if operation == op.PERIODIC:
                by_len, by_period = _by_chord(shape, X[:, c], load(points, c), scale, g)
                by_term[t] += by_len
                sums[S + s] += by_period
            else:
                by_term[t] += _by_len_scale(X[:, c], load(points, c), scale, g)


@inlined
def _slope(operation: int, alpha: float, r2: Lanes) -> Lanes:
    """-2 ∂ log k / ∂r². Then ∂ log k / ∂ log len_scale[c] is that times column c's part of r²."""
    if operation == op.RBF or operation == op.PERIODIC:
        return spread(1.0)
    if operation == op.RATIONAL:
        return 1.0 / (1.0 + 0.5 / alpha * r2)
    two_nu, a, b = matern_terms(operation)
    # The floor only meets r = 0, where each column's part is 0 too.
    s = sqrt(two_nu * at_most(at_least(r2, 1e-200), HUGE))
    falling = (1.0 - a) + s * ((a - 2.0 * b) + b * s)  # the polynomial less its derivative
    return two_nu * falling / (s * (1.0 + s * (a + b * s)))


@inlined
def _by_len_scale(x: Array, z: Lanes, scale: float, g: Array) -> float:
    """Σ_i g[i] ((x[i] - z) / len_scale)², multiplied in an order that cannot overflow."""
    by_len = spread(0.0)
    for i in range(len(x)):
        delta = x[i] - z
        by_len = by_len + load(g, i) * delta * scale * delta
    return total(by_len * scale)  # type: ignore[no-any-return]


@inlined
def _by_chord(period: float, x: Array, z: Lanes, scale: float, g: Array) -> tuple[float, float]:
    """With φ = π Δ / period: Σ g (2 sin φ / len_scale)², and Σ g 4 φ sin φ cos φ / len_scale²."""
    by_len = by_period = spread(0.0)
    for i in range(len(x)):
        delta = x[i] - z
        turns = phase(delta, period)
        sine, cosine = sin_pi(turns), sin_pi(0.5 - at_least(turns, 0.0 - turns))
        by_len = by_len + load(g, i) * sine * sine
        by_period = by_period + load(g, i) * delta * sine * cosine
    return 4 * scale**2 * total(by_len), 4 * scale**2 * math.pi / period * total(by_period)


@inlined
def _by_nudging(
    address: int,
    terms: Terms,
    nudged: Terms,
    X: Array,
    points: Array,
    g: Array,
    k: Array,
    sums: Array,
) -> None:
    """Differentiate a custom kernel numerically, one value at a time."""
    for t in range(len(terms)):
        nudged[t] = terms[t]
    for t in range(len(terms)):
        if terms[t].column == op.NO_COLUMN:
            for step in (STEP_SIZE, -STEP_SIZE):
                nudged[t].value = terms[t].value * math.exp(step)
                custom_values(address, nudged[: len(terms)], X, points, k)
                weighted = spread(0.0)
                for i in range(len(X)):
                    weighted = weighted + load(g, i) * load(k, i)
                sums[t] += total(weighted) / (2 * step)
            nudged[t] = terms[t]
