"""The sizes that the data suggest, so that nothing in tuning depends on units or offsets."""

import numpy as np
from scipy.spatial import KDTree

from ..inputs import Array
from ..interface import Data, Mean
from ..trend import Basis


def residuals(data: Data, mean: Mean) -> Array:
    """y less the prior mean, which ordinary least squares estimates if it is not known."""
    if not isinstance(mean, str):
        return data.y - mean
    H, y = Basis(mean, data.X)(data.X), data.y - data.y[0]
    return y - H @ np.linalg.lstsq(H, y)[0]


def variances(data: Data, mean: Mean) -> tuple[float, float]:
    """Return the size of what the kernel must explain, and of what the noise might."""
    left, size = residuals(data, mean), float(np.abs(data.y).max())
    # Targets that the mean explains entirely suggest no variance, so take one from their size.
    rounding, stand_in = (1e-14 * size) ** 2, (1e-3 * size or 1e-3) ** 2
    signal, noise = float(np.mean(left**2)), float(np.var(left))
    return signal if signal > rounding else stand_in, noise if noise > rounding else stand_in


def spreads(X: Array) -> Array:
    """The root-mean-square difference between two rows, in each column; 0 if it is constant."""
    return np.sqrt(2 * np.var(X - X[0], axis=0))


def finest_gap(column: Array) -> float:
    """A small but typical step between a column's distinct values."""
    steps = np.diff(np.unique(column))
    return float(np.quantile(steps, 0.1)) if len(steps) else np.inf


def neighbour_distance(X: Array) -> float:
    """The typical distance from a point to the nearest other one. Not all may be the same."""
    points = np.unique(X, axis=0)
    sample = points[:: 1 + len(points) // 100]
    return float(np.median(KDTree(points).query(sample, k=2)[0][:, 1]))
