"""The fast path's algebra: everything that follows from Ky = L Lᵀ. Its input is already checked."""

import math
from functools import cached_property

import numpy as np

from . import compiled, solvable
from .factor import Factor, factorise
from .inputs import Array, require_memory
from .interface import Data, Mean, Prediction
from .kernels import Kernel, Value
from .trend import Trend

# From this many rows, one or two queries are quicker by way of their covariance: that has more
# steps, but shares the reading of L among the threads.
LARGE = 1900


class Posterior:
    """A Gaussian process conditioned on n rows. It never changes once it is built."""

    def __init__(
        self, kernel: Kernel, mean: Mean, data: Data, earlier: Factor | None = None
    ) -> None:
        self.kernel, self._mean, self.data = kernel, mean, data
        X, y = data.X, data.y
        self.program = compiled.as_program(kernel, X.shape[1])
        self.factor = factorise(kernel, X, data.noise, earlier)
        self.L, self.jitter = self.factor.L, self.factor.jitter

        # weights = Ky⁻¹ (y - prior mean), by way of L z = y - prior mean and Lᵀ weights = z
        if isinstance(mean, str):
            self.trend: Trend | None = Trend(mean, X, y, self.L)
            self.offset, self.z = self.trend.offset, self.trend.z
        else:
            self.trend, self.offset = None, mean
            self.z = compiled.forward_substitute(self.L, y - mean)
        self.weights = compiled.back_substitute(self.L, self.z)
        self._weights_row = self.weights[None]

    def check_targets_are_met(self) -> None:
        """Refuse a model whose jitter keeps it from passing through noise-free targets."""
        if self.jitter:
            X, y, noise = self.data[:3]
            residuals = y - self.prior_mean(X)
            solvable.check_targets_are_met(
                X, y, residuals, self.weights, noise, self.jitter, self._mean
            )

    def prior_mean(self, X: Array) -> Array | float:
        """The known mean, or the estimated one at each point."""
        return self.offset if self.trend is None else self.offset + self.trend.at(X)

    def mean(self, X: Array) -> Array:
        """mean = prior mean + K*ᵀ weights."""
        means = compiled.project(
            self.program, self.data.X, self._weights_row, self.offset, None, X
        )[0]
        if self.trend is not None:
            means += self.trend.at(X)
        return self._valid(means)

    def predict(self, X: Array, added_noise: float | Array) -> Prediction:
        """The mean, and std² = k(x, x) - ‖L⁻¹ k*‖² + what an estimated mean adds + noise."""
        if len(self.L) >= LARGE and len(X) <= compiled.FEW:
            return Prediction(self.mean(X), np.sqrt(self.covariance(X).diagonal() + added_noise))
        W = self._weights_row if self.trend is None else self._weights_and_trend
        out = compiled.project(self.program, self.data.X, W, self.offset, self.L, X)
        means, variances = out[0], out[-1]
        if self.trend is not None:
            means = means + self.trend.at(X)
            variances += np.square(self.trend.doubt(X, out[1:-1].T)).sum(axis=1)
        if not isinstance(added_noise, float) or added_noise:
            variances += added_noise
        return Prediction(self._valid(means), self._valid(np.sqrt(variances)))

    def covariance(self, X: Array) -> Array:
        """cov = K** - (L⁻¹ K*)ᵀ (L⁻¹ K*) + what an estimated mean adds, m × m."""
        m, n = len(X), len(self.L)
        require_memory("The covariance", m, m, "predict gives the stds without it.", 1 + n / m)
        V = compiled.covariance_matrix(self.kernel, X, self.data.X)
        compiled.whiten(self.L, V)
        cov = np.empty((m, m))
        compiled.fill_Ky(self.program, X, np.zeros(m), cov)
        prior = cov.diagonal().copy()
        compiled.add_outer_products(cov, -1.0, V)
        if not (cov.diagonal() >= -solvable.ALLOWED_NEGATIVE * prior).all():
            raise solvable.invalid_kernel(self.kernel)
        if self.trend is not None:
            u = self.trend.doubt(X, compiled.inner_products(V, self.trend.Q))
            compiled.add_outer_products(cov, 1.0, u)
        compiled.mirror(cov)
        np.fill_diagonal(cov, np.maximum(cov.diagonal(), 0.0))
        return self._valid(cov)

    def log_marginal_likelihood(self) -> float:
        """log p(y) = -½ z·z - Σ log L[i, i] - (n / 2) log 2π."""
        fit, complexity = -np.square(self.z).sum() / 2, -np.log(self.L.diagonal()).sum()
        return float(fit + complexity - len(self.z) / 2 * math.log(2 * math.pi))

    def lml_gradient(self) -> tuple[dict[str, Value], float]:
        """∂ log p(y) = ½ Σ_ij (w wᵀ - Ky⁻¹)[i, j] ∂Ky[i, j], where w is the weights.

        Returns that for the log of each free kernel value, and then for the noise itself.
        An estimated mean adds no term: the likelihood is already at its maximum over β.
        """
        w, Ky_inv = self.weights, self.inverse()
        return self.contract(w, w, Ky_inv), float((w * w - Ky_inv.diagonal()).sum() / 2)

    def contract(self, a: Array, b: Array, M: Array) -> dict[str, Value]:
        """½ Σ_ij (a bᵀ - M)[i, j] ∂K[i, j] / ∂ log value, for a symmetric M's lower triangle."""
        return compiled.contract(self.kernel, self.data.X, a, b, M)

    def inverse(self) -> Array:
        """The lower triangle of Ky⁻¹. Gradients need its entries; predictions never do."""
        n = len(self.L)
        require_memory("The inverse of Ky", n, n, "Use fewer rows.")
        return compiled.inverse(self.L)

    def leave_one_out(self) -> Prediction:
        """mean[i] = y[i] - weights[i] / P[i, i], and variance[i] = 1 / P[i, i]."""
        W = self.precision_root()
        precision = np.einsum("ij,ij->i", W, W)
        return Prediction(self.data.y - self.weights / precision, precision**-0.5)

    def precision_root(self) -> Array:
        """W with W Wᵀ = P, where P is Ky⁻¹, or L⁻ᵀ (I - Q Qᵀ) L⁻¹ if the mean is estimated."""
        n = len(self.L)
        require_memory("The inverse of Ky", n, n, "Use fewer rows.")
        W = compiled.inverse_factor(self.L)
        # Projecting before squaring avoids a difference of large numbers.
        if self.trend is not None:
            compiled.remove_projection(W, self.trend.Q)
        return W

    @cached_property
    def _weights_and_trend(self) -> Array:
        """The weights, and under them Gᵀ = Qᵀ L⁻¹, so that one pass over K* gives all it needs."""
        assert self.trend is not None
        return np.array(
            [self.weights, *(compiled.back_substitute(self.L, q) for q in self.trend.Q)]
        )

    def _valid(self, values: Array) -> Array:
        if not self.kernel.is_stationary and not np.isfinite(values).all():
            raise solvable.invalid_kernel(self.kernel)
        return values
