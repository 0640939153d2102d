"""exp, log and sin of `Lanes`, in vector instructions.

A call into the C library handles one number at a time. Each function here instead moves its
argument into a small interval, exactly, and sums a Taylor series there, with no branch and no call.
All are accurate to a few units in the last place.
"""

import math

from .jit import inlined
from .lanes import Lanes, at_least, exponent, power_of_two, rint, spread

LOG2_E = 1 / math.log(2)

# Taylor coefficients, highest power first.
EXP2 = tuple(math.log(2) ** k / math.factorial(k) for k in reversed(range(13)))
EXP2_EVEN, EXP2_ODD = EXP2[::2], EXP2[1::2]
ATANH = tuple(1 / (2 * k + 1) for k in reversed(range(10)))
SIN = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(11)))


@inlined
def _series(x2: Lanes, coefficients: tuple[float, ...]) -> Lanes:
    """Horner's rule."""
    total = spread(coefficients[0])
    for k in range(1, len(coefficients)):
        total = total * x2 + coefficients[k]
    return total


@inlined
def exp2(t: Lanes) -> Lanes:
    """2ᵗ for t ≤ 0, as 2ᵏ 2ᶠ with |f| ≤ ½. What is under 2e-308 becomes 0."""
    t = at_least(t, -1023.0)
    k = rint(t)
    f = t - k
    # The processor sums the even and the odd powers side by side.
    return (_series(f * f, EXP2_EVEN) + f * _series(f * f, EXP2_ODD)) * power_of_two(k)


@inlined
def log1p(u: Lanes) -> Lanes:
    """log(1 + u) for 0 ≤ u ≤ 1e300, as k ln 2 + log m, where 1 + u = 2ᵏ m and √½ ≤ m < √2."""
    k = exponent((1.0 + u) * math.sqrt(2))
    shrink = power_of_two(0.0 - k)
    m_less_1 = u * shrink + (shrink - 1.0)  # while k is 0, this is u with all its digits
    s = m_less_1 / (m_less_1 + 2.0)  # log m = 2 atanh((m - 1) / (m + 1))
    return k * math.log(2) + 2.0 * s * _series(s * s, ATANH)


@inlined
def phase(delta: Lanes, period: float) -> Lanes:
    """delta / period less the nearest whole number: a value from -½ to ½."""
    frequency = 1.0 / period
    # Take the whole periods off before dividing, or a timestamp's fraction would be rounded away.
    turns = (delta - rint(delta * frequency) * period) * frequency
    return turns - rint(turns)


@inlined
def sin_pi(t: Lanes) -> Lanes:
    """sin(π t) for |t| ≤ ½."""
    x = math.pi * t
    return x * _series(x * x, SIN)
