"""The kernels, problems and tolerances that many tests share."""

import math
import os
import subprocess
import sys
import textwrap

import numpy as np

from gprlearn import kernels as k


@k.custom
def Cauchy(x1, x2, theta=1.0, reach=1.0):
    return theta / (1.0 + np.sum((x1 - x2) ** 2) / reach**2)


@k.custom
def Tilted(x1, x2, slope=0.5):
    """Not stationary, and with a value that may be negative."""
    return math.exp(slope * (x1[0] + x2[0]) - abs(x1[0] - x2[0]))


# All for three columns. No value is 1, since that would hide a lost square or factor.
KERNELS = {
    "rbf": k.RBF(2.5, 0.7),
    "rbf-per-column": k.RBF(0.8, [0.5, 1.3, 2.1]),
    "matern-0.5": k.Matern(1.4, 0.9, nu=0.5),
    "matern-1.5": k.Matern(1.4, [0.6, 1.7, 0.9], nu=1.5),
    "matern-2.5": k.Matern(0.6, [1.2, 0.8], nu=2.5, columns=[2, 0]),
    "rational": k.RationalQuadratic(1.9, [0.7, 1.1, 0.4], alpha=0.6),
    "periodic": k.Periodic(1.3, [0.8, 1.6, 2.2], period=0.9),
    "linear": k.Linear(0.7),
    "constant": k.Constant(1.8),
    "composite": (k.RBF(2.0, 1.5) + k.Linear(0.3, columns=[1]))
    * k.Periodic(0.9, 1.4, 0.7, columns=[0])
    + k.Matern(0.4, 0.6, nu=1.5) * k.Constant(1.2),
    "custom": Cauchy(1.6, 0.8),
    "custom-composite": Tilted(-0.3, columns=[2]) * k.RBF(1.2, 0.9)
    + Cauchy(0.5, 1.3, columns=[1, 0]),
}
MEANS = [0.0, -1.5, "constant", "linear"]


def problem(n, m=4, d=3, seed=0):
    """Return X, y and queries."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 2, (n, d))
    y = 3 + np.sin(2 * X).sum(axis=1) + 0.1 * rng.standard_normal(n)
    return X, y, rng.uniform(-1.5, 2.5, (m, d))


def assert_close(actual, expected, tolerance=1e-10):
    """Compare relative to the largest expected value; a tuple is compared part by part."""
    if isinstance(expected, tuple):
        for ours, theirs in zip(actual, expected, strict=True):
            assert_close(ours, theirs, tolerance)
        return
    assert np.shape(actual) == np.shape(expected)
    atol = tolerance * np.abs(expected).max()
    np.testing.assert_allclose(actual, expected, rtol=0, atol=atol, equal_nan=False)


def run_python(code, cwd=None, **environment):
    """Run code in a new interpreter, and return what it prints."""
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=240, cwd=cwd, env=os.environ | environment
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
