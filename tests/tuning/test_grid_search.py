"""Grid scores equal those of real refits, and the held-out scores those of other libraries."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn import metrics
from support import MEANS, problem

from gprlearn import GPR, IllConditionedError, grid_search, kernels, reference, scores

THETA, LENGTH, NOISE = [0.5, 2.0], [0.4, 0.9, 1.7], [0.0, 0.01, 0.1, 0.6]


def refit_score(model, score, held_out):
    if score == "lml":
        return model.log_marginal_likelihood()
    if score == "rmse":
        return metrics.root_mean_squared_error(held_out[1], model.predict(held_out[0]).mean)
    means, stds = model.leave_one_out()
    if score == "loo_rmse":
        return metrics.root_mean_squared_error(model.train_y, means)
    return -stats.norm.logpdf(model.train_y, means, stds).mean()


@pytest.mark.parametrize("mean", MEANS)
@pytest.mark.parametrize("score", ["loo_rmse", "loo_nlpd", "lml", "rmse"])
def test_scores_match_refits(score, mean):
    (X, y, _), held_out = problem(7), problem(5, seed=1)[:2]
    validation = held_out if score == "rmse" else None
    grid = grid_search(X, y, THETA, LENGTH, NOISE, score=score, mean=mean, validation=validation)
    expected = np.zeros((2, 3, 4))
    for i, j, k in np.ndindex(2, 3, 4):
        model = reference.GPR(THETA[i], LENGTH[j], NOISE[k], mean=mean).learn(X, y)
        expected[i, j, k] = refit_score(model, score, held_out)
    np.testing.assert_allclose(grid.scores, expected, rtol=1e-9)
    top = expected.max() if score == "lml" else expected.min()
    assert refit_score(grid.best, score, held_out) == approx(top)


@pytest.mark.parametrize(
    "kernel",
    [kernels.Matern(nu=1.5), kernels.RationalQuadratic(alpha=0.6), kernels.Periodic(period=0.8)],
    ids=repr,
)
def test_other_kernels_and_a_length_scale_for_each_column(kernel):
    (X, y, _), lengths = problem(200, d=2), [[0.5, 2.0], [1.5, 0.7]]
    grid = grid_search(X, y, 2.5, lengths, 0.1, kernel=kernel)
    for j, length in enumerate(lengths):
        model = GPR(kernel=kernel.with_values({"theta": 2.5, "len_scale": length}), noise=0.1)
        assert grid.scores[0, j, 0] == approx(refit_score(model.learn(X, y), "loo_rmse", None))


def test_what_cannot_be_solved_is_marked_and_never_wins():
    x = np.linspace(0, 5, 30)
    y = np.sin(x) + 0.1 * np.random.default_rng(0).standard_normal(30)
    grid = grid_search(x, y, [1], [0.1, 1], [0, 0.01])
    assert np.isnan(grid.scores).tolist() == [[[False, False], [True, False]]]
    assert (grid.best.len_scale, grid.best.noise) == (1, 0.01)
    assert "1 combination could not be solved" in str(grid)
    with pytest.raises(IllConditionedError, match="No combination"):
        grid_search(x, y, [1], [1, 2])


def test_jitter_is_added_as_learn_adds_it():
    x = np.linspace(0, 5, 30)
    expected = reference.GPR(2, 1).learn(x, np.sin(x)).log_marginal_likelihood()
    assert grid_search(x, np.sin(x), 2, 1, score="lml").scores.item() == approx(expected, abs=0.01)


def test_the_likelihood_breaks_ties():
    x = np.arange(8.0)
    assert grid_search(x, 10 * np.sin(x), [0.01, 50, 1e5], [1.0]).best.theta == 50


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"score": "mae"}, "Choose from"),
        ({"score": "rmse"}, "go together"),
        ({"validation": ([0], [0])}, "go together"),
        ({"kernel": kernels.RBF() + kernels.RBF()}, "Use tune"),
        ({"kernel": kernels.Linear()}, "Use tune"),
        ({"theta": []}, "list of the values"),
        ({"theta": [1, -1]}, "theta is -1"),
        ({"len_scale": [0]}, "len_scale is 0"),
        ({"noise": [-1]}, "noise is -1"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        grid_search([0, 1, 2], [0, 1, 0], **arguments)


def test_held_out_scores():
    y, mean, std = [10, -20, 30, 40], [10.9, -22.5, 30, 36], [1, 1, 2, 2.1]
    assert scores.rmse(y, mean) == approx(metrics.root_mean_squared_error(y, mean))
    assert scores.r2(y, mean) == approx(metrics.r2_score(y, mean))
    assert scores.nlpd(y, mean, std) == approx(-stats.norm.logpdf(y, mean, std).mean())
    assert (scores.coverage(y, mean, std), scores.coverage(y, mean, std, 0.5)) == (0.75, 0.25)
    assert (scores.within(y, mean), scores.within(y, mean, 5)) == (0.75, 0.25)
    assert scores.rmse(np.reshape(y, (4, 1)), mean) == scores.rmse(y, mean)
    assert np.isnan(scores.r2([1, 1], [1, 2]))
    with pytest.raises(ValueError, match="mean has 3 values for 4 rows"):
        scores.rmse(y, mean[:3])


def test_evaluate_scores_new_observations():
    # One row y = 2 with noise 1 predicts 1 ± √1.5 there.
    result = scores.evaluate(GPR(noise=1).learn([0], [2]), [0, 0], [3, 1])
    assert result.nlpd == approx(-stats.norm.logpdf([3, 1], 1, 1.5**0.5).mean())
    assert (result.rmse, result.coverage) == approx((2**0.5, 1))
    assert "100.0%" in str(result)
