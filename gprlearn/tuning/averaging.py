"""Weigh every choice of hyperparameters by how plausible the data leave it.

A handful of points fits many choices about equally well. Predicting with the best one alone treats
a guess as known, and its bands are far too narrow; averaging over them all puts that doubt back.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from ..inputs import Array
from ..progress import progress
from ..trend import coefficient_count
from .objective import Objective

NOISE_SHARE = -3.5  # the prior's centre for log(noise / theta)
TAILS = 4  # the priors are Student's t, so that data can overrule them
GRID = 20  # points along each axis
NEGLIGIBLE = 8.0  # a drop in log density past which a choice no longer counts


class Plausible(NamedTuple):
    """The choices to average over, and the central 95% range of each coordinate."""

    weights: Array  # (s,), summing to 1
    choices: Array  # (s, p)
    ranges: Array  # (p, 2)


def is_pinned_down(n: int, p: int) -> bool:
    """Whether n rows leave so little doubt about p values that the best model can stand alone."""
    return p == 0 or n >= min(60 + 30 * p, 500)


def plausible(objective: Objective, best: Array, seed: int) -> Plausible:
    """Return the plausible choices, given the best one."""
    space = objective.space
    n, p = len(space.data.y), len(space)
    if is_pinned_down(n, p):
        reach = 1.96 * np.sqrt(_covariance(objective, best).diagonal())
        ranges = np.column_stack([space.clip(best - reach), space.clip(best + reach)])
        return Plausible(np.ones(1), best[None], ranges)

    density, rng = _Density(objective), np.random.default_rng(seed)
    if len(density.axes) <= 2:
        weights, choices = _grid(density, best)
    else:
        weights, choices = _metropolis(density, best, rng)

    # Evenly spaced picks through the cumulative weights stand for the whole distribution.
    def picks(count: int) -> np.ndarray:
        return np.searchsorted(np.cumsum(weights), (np.arange(count) + 0.5) / count)

    many = choices[picks(1000)]
    if space.scales_freely:  # put back the doubt about the amplitude
        chi_squared = chdtri(density.freedom, (rng.permutation(1000) + 0.5) / 1000)
        many = many + np.outer(np.log(density.divisor / chi_squared), space.amplitude)
    ranges = np.quantile(space.clip(many), [0.025, 0.975], axis=0).T
    members, counts = np.unique(picks(min(100, 3000 // n)), return_counts=True)
    return Plausible(counts / counts.sum(), space.clip(choices[members]), ranges)


class _Density:
    """log (likelihood × prior), with an estimated mean integrated out.

    Where Ky can be scaled freely, that scale is integrated out too, which saves one axis.
    """

    def __init__(self, objective: Objective) -> None:
        self.objective, self.space = objective, objective.space
        space, (n, d) = self.space, self.space.data.X.shape
        self.anchor = int(space.amplitude.argmax())  # the theta that is held at u = 0
        self.axes = [i for i in range(len(space)) if not (space.scales_freely and i == self.anchor)]
        # The noise axis is then noise / theta, which goes as low as it makes any difference.
        self.low = space.low - math.log(1e4) * space.scales_freely * space.having("noise")
        self.centres = NOISE_SHARE * space.having("noise")
        self.widths = np.array([c.width for c in space.coordinates])
        self.freedom = max(n - coefficient_count(objective.mean, d), 1)
        self.divisor = max(self.freedom - 2, 1)  # the scale's posterior mean is z·z over this

    def on_axes(self, u: Array) -> Array:
        """Return the point of the remaining axes that a choice lies over."""
        if self.space.scales_freely:
            u = u - u[self.anchor] * self.space.amplitude
        return np.clip(u, self.low, self.space.high)[self.axes]

    def __call__(self, point: Array) -> tuple[float, Array]:
        """Return the log density at a point of the axes, and the whole choice it stands for."""
        space, u = self.space, np.zeros(len(self.space))
        u[self.axes] = point
        inside = (self.low <= u).all() and (u <= space.high).all()
        posterior = self.objective.posterior(u) if inside else None
        if posterior is None:
            return -math.inf, u
        distances = ((u - self.centres) / self.widths)[self.axes]
        value = -(TAILS + 1) / 2 * np.log1p(distances**2 / TAILS).sum()
        value -= np.log(posterior.L.diagonal() / space.y_scale).sum()
        if posterior.trend is not None:
            value -= np.log(posterior.trend.Rt.diagonal() * space.y_scale).sum()
        fit = float(np.square(posterior.z).sum())
        if not space.scales_freely:
            return value - fit / 2, u
        fit = max(fit, 1e-8)  # constant targets would claim a scale of exactly 0
        value -= self.freedom / 2 * math.log(fit)
        return value, u + math.log(fit / self.divisor) * space.amplitude


def _grid(density: _Density, best: Array) -> tuple[Array, Array]:
    """Sum over a grid, and zoom in while the choices that count fill little of it."""
    space, axes, top = density.space, density.axes, density.on_axes(best)
    centres, widths = density.centres[axes], density.widths[axes]
    low = np.maximum(np.minimum(centres - 4 * widths, top - 1), density.low[axes])
    high = np.minimum(np.maximum(centres + 4 * widths, top + 1), space.high[axes])
    top_value = density(top)[0]
    for _ in range(6):
        step = (high - low) / GRID
        points = low + (np.array(list(np.ndindex(*[GRID] * len(axes)))) + 0.5) * step
        values, choices = map(np.array, zip(*map(density, points), strict=True))
        if values.max() > top_value:
            top, top_value = points[values.argmax()], values.max()
        counting = np.vstack([points[values > top_value - NEGLIGIBLE], top])
        new_low = np.maximum(counting.min(axis=0) - step, low)
        new_high = np.minimum(counting.max(axis=0) + step, high)
        if (new_high - new_low >= 0.5 * (high - low)).all():
            break
        low, high = new_low, new_high
    if not values.max() > top_value - NEGLIGIBLE:  # a peak too sharp for any grid
        return np.ones(1), density(top)[1][None]
    weights = np.exp(values - values.max())
    return weights / weights.sum(), choices


def _metropolis(density: _Density, best: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """A random walk that visits each choice in proportion to its density.

    Its steps take their shape from the curvature at the best choice, and then from the walk so
    far. Each takes a factorisation, so there are fewer of them for more rows.
    """
    space, axes = density.space, density.axes
    length = int(np.clip(1e5 / len(space.data.y), 600, 2400))
    warm_up = length // 3
    # The likelihood may be best far out on a plateau, where the prior has little weight.
    central = np.clip(
        best, density.centres - 2 * density.widths, density.centres + 2 * density.widths
    )
    point = max(map(density.on_axes, (best, central)), key=lambda start: density(start)[0])
    value, choice = density(point)
    to_axes = np.identity(len(space))
    if space.scales_freely:
        to_axes[:, density.anchor] -= space.amplitude
    curved = to_axes[axes] @ _covariance(density.objective, best) @ to_axes[axes].T
    shape, stride = np.linalg.cholesky(curved), 2.0 / math.sqrt(len(axes))
    points, choices = [], []
    for step in progress(range(length), "averaging"):
        proposal = point + stride * shape @ rng.standard_normal(len(axes))
        new_value, new_choice = density(proposal)
        accepted = -rng.exponential() < new_value - value
        if accepted:
            point, value, choice = proposal, new_value, new_choice
        points.append(point)
        choices.append(choice)
        if step < warm_up:
            stride *= math.exp((accepted - 0.3) / 10)  # a walk mixes best near this acceptance
            if step == warm_up // 2:
                shape = np.linalg.cholesky((curved + np.cov(points, rowvar=False)) / 2)
    return np.full(length - warm_up, 1 / (length - warm_up)), np.array(choices[warm_up:])


def _covariance(objective: Objective, best: Array) -> Array:
    """Laplace's approximation: the inverse of the curvature at the best choice, prior included."""
    space, h = objective.space, 1e-3
    slope = objective(best)[1]
    rows = [(slope - objective(best + h * axis)[1]) / h for axis in np.identity(len(space))]
    curvature = np.reshape(rows, (len(space), len(space)))
    sizes, directions = np.linalg.eigh((curvature + curvature.T) / 2)
    prior = np.diag([c.width**-2 for c in space.coordinates])
    return np.linalg.inv(directions * np.maximum(sizes, 0) @ directions.T + prior)
