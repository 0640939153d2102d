"""exp, log and sin, written so that a loop over them uses vector instructions.

A call into the C library handles one number at a time. Each function here instead moves its
argument into a small interval, exactly, and sums a Taylor series there, with no branch and no call.
All are accurate to a few units in the last place.
"""

import math

import numpy as np

from .jit import inlined
from .machine import from_bits, to_bits

LOG2_E = 1 / math.log(2)
# From 2⁵² up, a float's last bit is worth 1, so its low bits can be read as an integer.
SHIFT = 2.0**52
BIAS = 1023  # a float's 11 exponent bits hold its power of two plus this
SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))

# Taylor coefficients, highest power first.
EXP2 = tuple(math.log(2) ** k / math.factorial(k) for k in reversed(range(13)))
EXP2_EVEN, EXP2_ODD = EXP2[::2], EXP2[1::2]
ATANH = tuple(1 / (2 * k + 1) for k in reversed(range(10)))
SIN = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(11)))


@inlined
def _series(x2: float, coefficients: tuple[float, ...]) -> float:
    """Horner's rule."""
    total = coefficients[0]
    for k in range(1, len(coefficients)):
        total = total * x2 + coefficients[k]
    return total


@inlined
def exp2(t: float) -> float:
    """2ᵗ for t ≤ 0, as 2ᵏ 2ᶠ with |f| ≤ ½. What is under 2⁻¹⁰²² = 2e-308 becomes 0."""
    k = np.rint(t)
    f = t - k
    # The processor sums the even and the odd powers side by side.
    two_to_f = _series(f * f, EXP2_EVEN) + f * _series(f * f, EXP2_ODD)
    two_to_k = from_bits(to_bits(k + (SHIFT + BIAS)) << 52)
    return 0.0 if t < 1 - BIAS else two_to_f * two_to_k


@inlined
def log1p(u: float) -> float:
    """log(1 + u) for finite u ≥ 0, as k ln 2 + log m, where 1 + u = 2ᵏ m and √½ ≤ m < √2."""
    w = 1.0 + u
    k = (to_bits(w) - SQRT_HALF_BITS) >> 52
    m = from_bits(to_bits(w) - (k << 52))
    # log m = 2 atanh((m - 1) / (m + 1)). While k is 0, m - 1 is u, before 1 + u rounded it.
    s = (u if k == 0 else m - 1.0) / (m + 1.0)
    k_as_float = from_bits(to_bits(SHIFT) + k) - SHIFT
    return k_as_float * math.log(2) + 2.0 * s * _series(s * s, ATANH)


@inlined
def phase(delta: float, period: float) -> float:
    """delta / period less the nearest whole number: a value from -½ to ½."""
    frequency = 1.0 / period
    # Take the whole periods off before dividing, or a timestamp's fraction would be rounded away.
    turns = (delta - np.rint(delta * frequency) * period) * frequency
    return turns - np.rint(turns)


@inlined
def sin_pi(t: float) -> float:
    """sin(π t) for |t| ≤ ½."""
    x = math.pi * t
    return x * _series(x * x, SIN)
