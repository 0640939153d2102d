"""How often do new observations fall in the 95% band? python -m tests.benchmarks.coverage

Each problem is a random smooth function of one or two inputs, seen with noise.
"""

import argparse
import warnings

import numpy as np

import gprlearn

SIZES = (5, 8, 12, 20)


def waves(rng, d):
    frequency, shift = rng.normal(0, rng.uniform(2, 6), (d, 3)), rng.uniform(0, 2 * np.pi, 3)
    return lambda X: np.sin(X @ frequency + shift).sum(axis=1)


def gaussian_process(rng, d):
    """A draw from an RBF prior, by random Fourier features."""
    frequency, shift = rng.normal(0, 1 / rng.uniform(0.1, 0.6), (d, 200)), rng.uniform(0, 7, 200)
    return lambda X: np.cos(X @ frequency + shift).sum(axis=1)


def polynomial(rng, d):
    coefficients = rng.standard_normal((4, d))
    return lambda X: sum((2 * X - 1) ** (k + 1) @ c for k, c in enumerate(coefficients[:3]))


def bumps(rng, d):
    centres, width, height = rng.random((3, 1, d)), rng.uniform(0.12, 0.35), rng.standard_normal(3)
    return lambda X: height @ np.exp(-((X - centres) ** 2).sum(axis=2) / (2 * width**2))


def saturating(rng, d):
    direction, middle = rng.normal(0, 4, d), rng.uniform(0.25, 0.75, d)
    return lambda X: np.tanh((X - middle) @ direction)


def growth(rng, d):
    rate = rng.normal(0, 2, d)
    return lambda X: np.exp(X @ rate)


FAMILIES = (waves, gaussian_process, polynomial, bumps, saturating, growth)


def problem(family, n, rng):
    """Return n training rows and 200 new ones. The function has variance 1."""
    d = rng.integers(1, 3)
    X = rng.random((n + 200, d))
    f = family(rng, d)(X)
    y = (f - f.mean()) / f.std() + np.exp(
        rng.uniform(np.log(0.03), np.log(0.5))
    ) * rng.standard_normal(len(f))
    return X[:n], y[:n], X[n:], y[n:]


def ours(X, y, new_X):
    fit = gprlearn.tune(X, y)
    return [model.predict(new_X, include_noise=True) for model in (fit, fit.best)]


def sklearn(X, y, new_X):
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

    kernel = ConstantKernel() * RBF() + WhiteKernel()
    model = GaussianProcessRegressor(
        kernel, normalize_y=True, n_restarts_optimizer=3, random_state=0
    )
    with warnings.catch_warnings(action="ignore"):
        return [model.fit(X, y).predict(new_X, return_std=True)]


def study(n, count, seed):
    """Return [family, method, (coverage, RMSE)], averaged over `count` problems of each family."""
    results = []
    for f, family in enumerate(FAMILIES):
        for i in range(count):
            X, y, new_X, new_y = problem(family, n, np.random.default_rng([seed, n, f, i]))
            for mean, std in ours(X, y, new_X) + sklearn(X, y, new_X):
                results.append(
                    (gprlearn.scores.coverage(new_y, mean, std), gprlearn.scores.rmse(new_y, mean))
                )
    return np.reshape(results, (len(FAMILIES), count, 3, 2)).mean(axis=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=40, help="for each family and size")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    table = np.array([study(n, arguments.problems, arguments.seed) for n in SIZES])
    overall = table.mean(axis=1)
    rows = {
        name: [f"{share:.1%}" for share in overall[:, method, 0]]
        for method, name in enumerate(("`fit.predict`", "`fit.best`", "scikit-learn, 3 restarts"))
    }
    rows["`fit.predict`, lowest family"] = [f"{s:.1%}" for s in table[:, :, 0, 0].min(axis=1)]
    rows["`fit.predict`, highest family"] = [f"{s:.1%}" for s in table[:, :, 0, 0].max(axis=1)]
    rows["RMSE of `fit.predict` over scikit-learn's"] = [
        f"{r:.3f}" for r in overall[:, 0, 1] / overall[:, 2, 1]
    ]
    print(f"| Training points | {' | '.join(map(str, SIZES))} |\n|---|{'--:|' * len(SIZES)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
