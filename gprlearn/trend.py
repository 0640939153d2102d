"""A prior mean that is estimated from the data: ordinary and universal kriging."""

import numpy as np

from . import compiled
from .inputs import Array


def coefficient_count(mean: float | str, d: int) -> int:
    """Return p, the number of coefficients that this mean estimates from points of d columns."""
    return 1 + d if mean == "linear" else 1 if mean == "constant" else 0


class Basis:
    """h(x) = [1] for a constant mean and [1, x] for a linear one: p values for each point."""

    def __init__(self, mean: str, X: Array) -> None:
        # Centred and scaled, or timestamps would swamp the 1.
        self.scaling = None
        if mean == "linear":
            columns = X.T.copy()  # NumPy is many times quicker along adjacent entries
            self.scaling = columns.mean(axis=1), np.ptp(columns, axis=1)

    def __call__(self, X: Array) -> Array:
        """Return H, len(X) × p."""
        if self.scaling is None:
            return np.ones((len(X), 1))
        centre, spread = self.scaling
        H = np.ones((len(X), 1 + X.shape[1]))
        H[:, 1:] = (X - centre) / spread
        return H


class Trend:
    """The generalised least-squares fit of y ≈ offset + H β, given Ky = L Lᵀ.

    With L⁻¹ H = Q R, β = R⁻¹ Qᵀ L⁻¹ (y - offset). `Q` holds Qᵀ, p × n, and `z` is what remains:
    L⁻¹ (y - offset - H β).
    """

    def __init__(self, mean: str, X: Array, y: Array, L: Array) -> None:
        self.basis = Basis(mean, X)
        self.offset = float(y[0])  # taken off first, so that a large level costs no digits
        rows = np.empty((coefficient_count(mean, X.shape[1]) + 1, len(y)))
        rows[:-1], rows[-1] = self.basis(X).T, y - self.offset
        compiled.whiten(L, rows)
        # Orthogonalising L⁻¹ y against the basis leaves z, and puts Qᵀ L⁻¹ y in R's last column.
        Rt = compiled.orthogonalise(rows)
        self.Q, self.z, self.Rt = rows[:-1], rows[-1], Rt[:-1, :-1]
        self.beta = compiled.back_substitute(self.Rt, Rt[-1, :-1])

    def at(self, X: Array) -> Array | float:
        """h(x)·β at each point."""
        if self.basis.scaling is None:
            return float(self.beta[0])
        return compiled.inner_products(self.basis(X), self.beta[None])[:, 0]

    def doubt(self, X: Array, Qv: Array) -> Array:
        """Return u = R⁻ᵀ h(x) - Qᵀ L⁻¹ k*, m × p. Not knowing β adds u·u' to a covariance."""
        u = self.basis(X)
        compiled.whiten(self.Rt, u)
        u -= Qv
        return u
