"""How good one choice of hyperparameters is, and which way is uphill."""

import math

import numpy as np

from .. import compiled
from ..errors import IllConditionedError
from ..inputs import Array
from ..interface import Mean
from ..kernels import Value
from ..posterior import Posterior
from ..solvable import SINGULAR
from .space import Space

OBJECTIVES = {"lml": "marginal likelihood", "loo": "leave-one-out density"}


class Objective:
    """The log marginal likelihood, or the log leave-one-out density, as a function of u."""

    def __init__(self, name: str, space: Space, mean: Mean) -> None:
        self.name, self.space, self.mean = name, space, mean
        self.evaluations = 0
        self.refusal: IllConditionedError | None = None  # why the first unusable choice was so

    def posterior(self, u: Array) -> Posterior | None:
        """Return the model for this choice, or None if `learn` would refuse it."""
        values, data = self.space.values(u), self.space.data
        if "noise" in values:
            data = data._replace(noise=np.full(len(data.y), values.pop("noise")))
        try:
            posterior = Posterior(self.space.kernel.with_values(values), self.mean, data)
            posterior.check_targets_are_met()
        except IllConditionedError as error:
            self.refusal = self.refusal or error.with_traceback(None)
            return None
        return posterior

    def __call__(self, u: Array) -> tuple[float, Array]:
        """Return the objective and its gradient; -∞ for a choice that cannot be solved."""
        self.evaluations += 1
        posterior = self.posterior(u)
        if posterior is None:
            return -math.inf, np.zeros(len(u))
        value, a, M = (_likelihood if self.name == "lml" else _leave_one_out)(posterior)
        w = posterior.weights
        by_noise = float((a * w - M.diagonal()).sum() / 2)
        if posterior.jitter:  # it is a share of the trace, so it grows with each entry of that
            np.fill_diagonal(M, M.diagonal() - 2 * SINGULAR * by_noise)
        gradient: dict[str, Value] = posterior.contract(a, w, M)
        gradient["noise"] = by_noise * posterior.data.noise[0]
        return value, self.space.pick(gradient)


# Each returns the value, and the a and M for which its derivative is ½ Σ (a wᵀ - M) ∘ ∂Ky.


def _likelihood(posterior: Posterior) -> tuple[float, Array, Array]:
    return posterior.log_marginal_likelihood(), posterior.weights, posterior.inverse()


def _leave_one_out(posterior: Posterior) -> tuple[float, Array, Array]:
    """Σ_i ½ log p_i - w_i² / (2 p_i) - ½ log 2π, where p is the diagonal of P and w = P y.

    P is Ky⁻¹, less what an estimated mean takes from it. Both ∂P = -P ∂Ky P and ∂w = -P ∂Ky w.
    """
    W, w = posterior.precision_root(), posterior.weights
    P = np.zeros_like(W)
    compiled.add_outer_products(P, 1.0, W)
    compiled.mirror(P)
    p = P.diagonal().copy()
    value = float(np.sum(np.log(p / (2 * np.pi)) - w * w / p) / 2)
    a = 2 * compiled.inner_products(P, (w / p)[None])[:, 0]
    P *= np.sqrt((1 + w * w / p) / p)
    W[:] = 0.0
    compiled.add_outer_products(W, 1.0, P)
    return value, a, W
