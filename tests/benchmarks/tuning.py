"""Time tuning beside the peers: python -m tests.benchmarks.tuning [CSV ...]

Each CSV has a header row, and its last column is the target. Nine tenths of its rows are used, with
an RBF kernel of one length scale for each column. The peers need scaled data, so all get inputs
from 0 to 1 and standardised targets.
"""

import argparse
import itertools
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np

from . import coverage
from .speed import in_new_process, median_time


def training_rows(path, split):
    table, rng = np.loadtxt(path, delimiter=",", skiprows=1), np.random.RandomState(1)
    order = [rng.permutation(len(table)) for _ in range(split + 1)][-1]
    rows = table[order[: round(0.9 * len(table))]]
    X, y = rows[:, :-1], rows[:, -1]
    return (X - X.min(axis=0)) / np.ptp(X, axis=0), (y - y.mean()) / y.std()


def gpflash_model(constant):
    import gpflash

    options = gpflash.OptzOptions()
    options.model_options.kernel_id = gpflash.KernelId.SqExp
    options.model_options.has_mean_model_constant = constant
    return gpflash.GaussianProcess(options)


def tuner(library, X, y):
    """Return a call that tunes, and gives the log marginal likelihood reached."""
    scales = np.ones(X.shape[1])
    if library == "gpflash":
        return lambda: gpflash_model(True).fit(X, y, sig2_f_val=-1.0).mll()
    if library == "sklearn":
        from sklearn.gaussian_process import GaussianProcessRegressor
        from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

        model = GaussianProcessRegressor(ConstantKernel() * RBF(scales) + WhiteKernel())
        return lambda: model.fit(X, y).log_marginal_likelihood_value_
    import gprlearn

    kernel, restarts = gprlearn.kernels.RBF(1.0, scales), 0 if library == "restarts=0" else None
    return lambda: gprlearn.tune(X, y, kernel, restarts=restarts).best.log_marginal_likelihood()


def time_tuning(library, path, split):
    warnings.simplefilter("ignore")
    X, y = training_rows(path, split)
    tuner(library, X[:300], y[:300])()  # loads the code
    call, start = tuner(library, X, y), time.perf_counter()
    likelihood = call()
    seconds = time.perf_counter() - start
    return likelihood, median_time(call) if seconds < 2 else seconds


def time_grid(library):
    """Return the 10 × 10 × 10 likelihoods at n = 500, and the time that they take."""
    rng = np.random.default_rng(0)
    X = rng.random((500, 3))
    y = np.sin(3 * X).sum(axis=1) + 0.1 * rng.standard_normal(500)
    axes = np.geomspace(0.1, 10, 10), np.geomspace(0.1, 3, 10), np.geomspace(1e-3, 1, 10)

    def ours():
        import gprlearn

        return gprlearn.grid_search(X, y, *axes, score="lml").scores.ravel()

    def theirs():
        import gpflash

        model, values, found = gpflash_model(False), gpflash.HpVal(), []
        for theta, len_scale, noise in itertools.product(*axes):
            values.hp_sig2_k, values.hp_gamma_vec = theta, np.full(3, 1 / len_scale)
            found.append(model.eval_mll(X, y, values, sig2_f_val=noise).mll)
        return np.array(found)

    call = theirs if library == "gpflash" else ours
    return call(), median_time(call, seconds=1)


def time_small(library, n):
    """Return the time to tune on n rows and predict 200 points, as the coverage study does."""
    X, y, new_X, _ = coverage.problem(coverage.waves, n, np.random.default_rng(n))
    call = partial(getattr(coverage, library), X, y, new_X)
    call()
    return median_time(call, seconds=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--split", type=int, default=0, help="which of the standard splits")
    parser.add_argument("--peers", nargs="*", default=["gpflash", "sklearn"])
    arguments = parser.parse_args()
    libraries = ["restarts=0", "default", *arguments.peers]
    print(f"| Seconds (log likelihood) | {' | '.join(libraries)} | ratio, restarts=0 |")
    print("|---|" + "--:|" * (len(libraries) + 1))
    for path in arguments.files:
        found = [in_new_process(time_tuning, name, path, arguments.split) for name in libraries]
        shown = " | ".join(f"{seconds:.3g} ({value:.2f})" for value, seconds in found)
        print(
            f"| {path.stem} | {shown} | {min(s for _, s in found[2:]) / found[0][1]:.2f} |",
            flush=True,
        )

    (ours, quick), (theirs, slow) = (in_new_process(time_grid, n) for n in ("gprlearn", "gpflash"))
    np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=0.05)  # gpflash adds a nugget
    print(
        f"\nGrid: {quick:.3f} s, against {slow:.3f} s for a loop over gpflash: {slow / quick:.1f}×."
    )

    print("\n| Tune and predict, ms | gprlearn, averaged | sklearn, 3 restarts | ratio |")
    print("|---|--:|--:|--:|")
    for n in (13, 61, 211, 503):
        ours, theirs = (1000 * in_new_process(time_small, name, n) for name in ("ours", "sklearn"))
        print(f"| n={n} | {ours:.1f} | {theirs:.1f} | {theirs / ours:.2f} |", flush=True)


if __name__ == "__main__":
    main()
