"""Where to begin climbing.

The likelihood has two broad traps: a length scale so short that the curve is a row of spikes, and
one so long that all is noise. A scan from one extreme to the other finds the hills between them.
"""

import math
from collections.abc import Iterator

import numpy as np

from ..inputs import Array
from . import scales
from .objective import Objective
from .space import Space

SMALL = 100  # rows; up to here a fine scan costs next to nothing
SHARES = (0.5, 0.05, 2e-3, 1e-5)  # of y's variance, tried as the noise
DRAWS = 8  # random choices that are scored for each leap; far cheaper than a climb


def ranked_starts(objective: Objective, use_given: bool) -> list[Array]:
    """Return the hilltops of a coarse scan, and the kernel's own values, the best first."""
    space = objective.space
    found = []
    for base in _bases(objective, use_given):
        ladder = [_best_noise(objective, u) for u in _ladder(space, base)]
        values = [-math.inf, *(value for value, _ in ladder), -math.inf]
        found += [rung for i, rung in enumerate(ladder) if values[i] < rung[0] >= values[i + 2]]
    if use_given:
        found.append(_best_noise(objective, space.given(), SHARES, rescale=False))
    if lone := [_best_noise(objective, u, (0.02,)) for u in _one_column_each(space)]:
        found.append(max(lone, key=lambda start: start[0]))
    found.sort(key=lambda start: -start[0])
    return [u for value, u in found if value > -math.inf]


def hop(space: Space, best: Array, rng: np.random.Generator) -> Array:
    """Return a start some way from the best choice so far.

    Rival optima mostly differ in which columns and parts they ignore. A very long length scale, or
    a very small theta or noise, feels no slope that would bring it back, so bring it back here.
    """
    lengths = space.having("length")
    recalled = np.where(lengths, np.minimum(best, 0.5), best)
    recalled = np.where(space.having("amplitude"), np.maximum(best, -2.0), recalled)
    recalled = np.where(space.having("noise"), np.clip(best, -8.0, -2.0), recalled)
    return space.clip(recalled + (1 - space.having("period")) * rng.standard_normal(len(space)))


def leap(objective: Objective, best: Array, rng: np.random.Generator) -> Array:
    """Return a start that owes nothing to the best choice but its periods: the best of a few."""
    space = objective.space
    draws = 1.5 * rng.standard_normal((DRAWS, len(space))) - space.having("length")
    draws = np.where(space.having("noise"), rng.uniform(-8, -1, draws.shape), draws)
    draws = np.where(space.having("period"), best, draws)
    return max((_rescaled(objective, space.clip(u), True) for u in draws), key=lambda f: f[0])[1]


def _bases(objective: Objective, use_given: bool) -> Iterator[Array]:
    """Yield the proportions between values that each ladder keeps."""
    space = objective.space
    base, names = np.zeros(len(space)), [c.name for c in space.coordinates if c.role == "length"]
    for i, c in enumerate(space.coordinates):
        if c.role == "length":  # two like parts of a sum would never part if they started equal
            base[i] = -1.5 * list(dict.fromkeys(names)).index(c.name)
    for i in np.flatnonzero(space.having("period")).tolist():
        base[i] = max(
            _periods(objective, i), key=lambda u: _best_noise(objective, _with(base, i, u))[0]
        )
    yield space.clip(base)
    if use_given and (len(set(names)) > 1 or space.having("period", "other").any()):
        yield space.given()


def _ladder(space: Space, base: Array) -> list[Array]:
    """Return `base` with its lengths stretched from the gaps between points to past their span."""
    lengths = [c for c in space.coordinates if c.role == "length"]
    if lengths:
        unit_of = {column: c.unit for c in reversed(lengths) for column in c.columns}
        X = space.data.X[:, list(unit_of)]
        shortest = math.log(scales.neighbour_distance((X - X[0]) / list(unit_of.values())) / 2)
        direction = space.having("length")
        base = base - direction * base[direction > 0].max()
        step = 0.5 if len(X) <= SMALL else 1.0
        return [
            space.clip(base + t * direction) for t in np.arange(1.0, shortest - step / 2, -step)
        ]
    # A custom kernel may hide a length under any name, so stretch those values together.
    if space.having("other").any():
        reach = 2 + abs(math.log(np.linalg.norm(scales.spreads(space.data.X)) or 1.0))
        return [
            space.clip(base + t * space.having("other")) for t in np.arange(reach, -reach - 3, -1)
        ]
    return [base]


def _one_column_each(space: Space) -> Iterator[Array]:
    """Yield choices that heed a single column, whose fine detail the others would drown."""
    own = [i for i, c in enumerate(space.coordinates) if c.role == "length" and c.index is not None]
    for i in own if len(own) > 1 and len(space.data.y) <= SMALL else []:
        for u in (-1.5, -3.0):
            yield space.clip(_with(2.0 * space.having("length"), i, u))


def _periods(objective: Objective, i: int) -> list[float]:
    """Return u for the strongest peaks of the periodogram, and for their doubles."""
    space = objective.space
    c, X = space.coordinates[i], space.data.X
    x = X[:, max(c.columns, key=lambda column: np.ptp(X[:, column]))]
    x, y = x - x.min(), scales.residuals(space.data, "constant")
    y = y - np.polynomial.Polynomial.fit(x, y, min(1, len(x) - 1))(x)  # a trend would swamp all
    slowest, fastest = max(0.5 / x.max(), 1 / (c.unit * c.high)), 1 / (c.unit * c.low)
    frequencies = np.arange(slowest, fastest, 0.1 / x.max())[: 8 * len(x) + 50]
    power = np.array([0.0, *(abs(np.exp(2j * np.pi * f * x) @ y) for f in frequencies), 0.0])
    peaks = np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]))
    strongest = frequencies[peaks[np.argsort(-power[1:-1][peaks])[:4]]]
    periods = np.concatenate([1 / strongest, 2 / strongest[:1], [c.unit]])
    return np.log(np.clip(periods / c.unit, c.low, c.high)).tolist()


def _with(u: Array, i: int, value: float) -> Array:
    changed = u.copy()
    changed[i] = value
    return changed


def _best_noise(
    objective: Objective, u: Array, shares: tuple[float, ...] = (), rescale: bool = True
) -> tuple[float, Array]:
    """Try a few shares of noise, and return the best likelihood with its choice."""
    space = objective.space
    if not space.having("noise").any():
        return _rescaled(objective, u, rescale)
    shares = shares or (SHARES if len(space.data.y) <= SMALL else (0.05, 5e-4))
    tries = [_rescaled(objective, space.clip(_with(u, -1, math.log(s))), rescale) for s in shares]
    return max(tries, key=lambda found: found[0])


def _rescaled(objective: Objective, u: Array, rescale: bool) -> tuple[float, Array]:
    """Multiplying Ky by s adds -(n / 2) log s - z·z (1 / s - 1) / 2, which peaks at s = z·z / n."""
    space, posterior = objective.space, objective.posterior(u)
    if posterior is None:
        return -math.inf, u
    value, n, fit = posterior.log_marginal_likelihood(), len(posterior.z), posterior.z @ posterior.z
    if not (rescale and fit > 0 and space.amplitude.any()):
        return value, u
    moved = u + math.log(fit / n) * space.amplitude
    if space.scales_freely and np.array_equal(moved, space.clip(moved)):
        return value - n / 2 * math.log(fit / n) - (n - fit) / 2, moved
    return max((value, u), _rescaled(objective, space.clip(moved), False), key=lambda f: f[0])
