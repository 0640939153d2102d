"""A user's own kernel, made from one plain function."""

import inspect
import math
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from ..inputs import Array, as_number, plural
from .base import Part


class Custom(Part):
    """The base of the kernel classes that `custom` makes."""

    is_stationary = False
    function: ClassVar[Callable[..., float]]
    hyperparameter_signature: ClassVar[inspect.Signature]

    def __init__(
        self,
        *args: float,
        columns: Iterable[int] | None = None,
        fixed: Iterable[str] = (),
        **kwargs: float,
    ) -> None:
        try:
            given = self.hyperparameter_signature.bind(*args, **kwargs)
        except TypeError as error:
            call = f"{type(self).__name__}{self.hyperparameter_signature}"
            raise TypeError(f"{call}: {error}.") from None
        given.apply_defaults()
        super().__init__(given.arguments, columns, fixed)

    @staticmethod
    def _checked(name: str, value: ArrayLike) -> float:
        # Only its author knows what such a value means, so it may be zero or negative.
        return as_number(name, value)

    def check_points(self, X: Array) -> None:
        """Also try the function on a few pairs, while Python can still say what went wrong."""
        super().check_points(X)
        columns = list(self.columns or range(X.shape[1]))
        for i, j in {(0, len(X) - 1), (0, min(1, len(X) - 1)), (len(X) // 3, len(X) // 2)}:
            try:
                there, back = (
                    float(type(self).function(X[a, columns], X[b, columns], **self.values))
                    for a, b in ((i, j), (j, i))
                )
            except (ArithmeticError, IndexError, TypeError, ValueError) as error:
                raise ValueError(
                    f"{self!r} failed on rows {i} and {j} ({error}). It must return one number "
                    f"for two arrays of {plural(len(columns), 'value')}."
                ) from error
            if not (math.isfinite(there) and math.isclose(there, back, abs_tol=1e-15)):
                raise ValueError(
                    f"{self!r} gives {there} for rows {i} and {j}, and {back} the other way round. "
                    "A covariance must be finite and symmetric: check the formula."
                )


def custom(function: Callable[..., float]) -> type[Custom]:
    """Make a kernel class from `function(x1, x2, name=default, ...)`, which returns k(x1, x2).

    x1 and x2 are 1-D arrays; every further argument is a hyperparameter and is one number. The
    reference path calls the function as it is and the fast path compiles it with Numba, so it may
    use loops, `math` and most of NumPy.
    """
    parameters = list(inspect.signature(function).parameters.values())
    if len(parameters) < 2 or any(p.kind is not p.POSITIONAL_OR_KEYWORD for p in parameters):
        raise TypeError(
            f"{function.__name__} must take two points and then plain named numbers, "
            f"like {function.__name__}(x1, x2, theta=1.0), with no * or ** arguments."
        )
    for parameter in parameters[2:]:
        if parameter.name in ("noise", "columns", "fixed", "function", *dir(Custom)):
            raise TypeError(f"The name {parameter.name!r} is taken. Rename that hyperparameter.")
    namespace: dict[str, Any] = {
        "function": staticmethod(function),
        "hyperparameter_signature": inspect.Signature(parameters[2:]),
        # The class takes the function's place in its module, where pickle will look for it.
        "__module__": function.__module__,
        "__qualname__": function.__qualname__,
        "__doc__": function.__doc__,
    }
    return type(function.__name__, (Custom,), namespace)
