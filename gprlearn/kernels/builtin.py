"""The built-in kernels.

Throughout, `theta` is a variance, and r is the Euclidean distance between two points after each
column's difference is divided by its length scale. `columns` lists the inputs that a kernel looks
at, and `fixed` the hyperparameters that tuning leaves alone.
"""

from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike

from .base import Part


class RBF(Part):
    """k = theta * exp(-r² / 2): infinitely smooth functions."""

    def __init__(
        self,
        theta: float = 1.0,
        len_scale: ArrayLike = 1.0,
        *,
        columns: Iterable[int] | None = None,
        fixed: Iterable[str] = (),
    ) -> None:
        super().__init__({"theta": theta, "len_scale": len_scale}, columns, fixed)


class Matern(Part):
    """Functions that are rough (nu = 0.5), once (1.5) or twice (2.5) differentiable.

    With s = √(2 nu) r::

        nu = 0.5:  k = theta * exp(-s)
        nu = 1.5:  k = theta * (1 + s) * exp(-s)
        nu = 2.5:  k = theta * (1 + s + s² / 3) * exp(-s)
    """

    def __init__(
        self,
        theta: float = 1.0,
        len_scale: ArrayLike = 1.0,
        nu: float = 2.5,
        *,
        columns: Iterable[int] | None = None,
        fixed: Iterable[str] = (),
    ) -> None:
        if nu not in (0.5, 1.5, 2.5):
            raise ValueError(f"nu is {nu!r}. Choose 0.5, 1.5 or 2.5; for the limit, use RBF.")
        vars(self)["nu"] = float(nu)
        super().__init__({"theta": theta, "len_scale": len_scale}, columns, fixed)

    def arguments(self) -> dict[str, Any]:
        return dict.fromkeys(self.values) | {"nu": self.nu} | super().arguments()


class RationalQuadratic(Part):
    """k = theta * (1 + r² / (2 alpha))^-alpha: a mixture of RBFs of many length scales."""

    def __init__(
        self,
        theta: float = 1.0,
        len_scale: ArrayLike = 1.0,
        alpha: float = 1.0,
        *,
        columns: Iterable[int] | None = None,
        fixed: Iterable[str] = (),
    ) -> None:
        super().__init__({"theta": theta, "len_scale": len_scale, "alpha": alpha}, columns, fixed)


class Periodic(Part):
    """k = theta * exp(-2 Σ_d sin²(π (x_d - x'_d) / period) / len_scale_d²): exact repetition."""

    def __init__(
        self,
        theta: float = 1.0,
        len_scale: ArrayLike = 1.0,
        period: float = 1.0,
        *,
        columns: Iterable[int] | None = None,
        fixed: Iterable[str] = (),
    ) -> None:
        super().__init__({"theta": theta, "len_scale": len_scale, "period": period}, columns, fixed)


class Linear(Part):
    """k = theta * x·x': lines and planes through the origin."""

    is_stationary = False

    def __init__(
        self,
        theta: float = 1.0,
        *,
        columns: Iterable[int] | None = None,
        fixed: Iterable[str] = (),
    ) -> None:
        super().__init__({"theta": theta}, columns, fixed)


class Constant(Part):
    """k = theta: an unknown offset that all points share."""

    def __init__(
        self,
        theta: float = 1.0,
        *,
        columns: Iterable[int] | None = None,
        fixed: Iterable[str] = (),
    ) -> None:
        super().__init__({"theta": theta}, columns, fixed)
