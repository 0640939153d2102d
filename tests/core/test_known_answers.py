"""Small problems on which GP code is known to go wrong. Answers are from 60-digit arithmetic."""

import numpy as np
import pytest
from pytest import approx

from gprlearn import IllConditionedError, datasets, kernels

SINE_X = np.linspace(0, 5, 30)
NOISY_SINE = np.sin(SINE_X) + 0.1 * np.random.default_rng(0).standard_normal(30)


def one(prediction):
    return prediction.mean.item(), prediction.std.item()


@pytest.mark.parametrize(
    ("values", "query", "expected", "likelihood"),
    [
        ((1, 1, 0), (6, 3), (0.66439517056, 0.99395043205), -33.287948652),
        ((2.5, 1.5, 0.3), (6, 3), (2.1827038486, 1.4623595355), -18.632785288),
        ((2.5, 1.5, 0.3), (2.5, 2.5), (2.5486556777, 0.46899436992), -18.632785288),
    ],
)
def test_five_points(GPR, values, query, expected, likelihood):
    model = GPR(*values).learn(*datasets.five_points())
    assert one(model.predict([query])) == approx(expected, rel=1e-10)
    assert model.log_marginal_likelihood() == approx(likelihood, rel=1e-10)
    assert model.jitter == 0.0


def test_training_rows_are_reproduced_with_no_nan(GPR):
    X, y = datasets.five_points()
    mean, std = GPR().learn(X, y).predict(X)
    assert mean == approx(y, abs=1e-12)
    assert std == approx(0, abs=1e-7)


def test_where_an_explicit_inverse_fails(GPR):
    model = GPR().learn(SINE_X, np.sin(SINE_X))
    mean, std = one(model.predict(2.55))
    assert mean == approx(0.5576837174, abs=1e-6)
    assert 0 <= std < 1e-4
    assert model.jitter == approx(30e-13, rel=1e-12, abs=0)
    x = np.arange(10) / 10
    assert GPR().learn(x, x**2).predict(0.45).mean == approx(0.2025, abs=1e-6)


def test_a_model_with_jitter_is_the_model_with_that_noise(GPR):
    y, queries = np.sin(SINE_X), [1.23, 7.0]
    jittered = GPR().learn(SINE_X, y)
    noisy = GPR(noise=1.000001 * jittered.jitter).learn(SINE_X, y)
    assert noisy.jitter == 0
    assert jittered.log_marginal_likelihood() == approx(noisy.log_marginal_likelihood(), abs=1e-3)
    observed, latent = (jittered.predict(queries, flag).std[0] for flag in (True, False))
    assert observed**2 - latent**2 == approx(jittered.jitter, rel=1e-6, abs=0)


@pytest.mark.parametrize("offset", [0, 10_000])
@pytest.mark.parametrize("mean", [0.0, "constant", "linear"])
def test_noisy_data_without_noise_are_refused(GPR, offset, mean):
    with pytest.raises(IllConditionedError, match=r"length scale.*Set noise"):
        GPR(mean=mean).learn(SINE_X, NOISY_SINE + offset)


def test_a_repeated_row_with_the_same_target(GPR):
    model = GPR().learn([0, 1, 1, 2], [0, 1, 1, 0])
    assert model.predict(0.5).mean == approx(0.6751068, abs=1e-7)


@pytest.mark.parametrize("offset", [0, 101_325])
def test_a_repeated_row_with_another_target(GPR, offset):
    with pytest.raises(IllConditionedError, match=r"rows 1 and 2.*Set noise"):
        GPR().learn([0, 1, 1, 2], np.array([0, 1, 3, 0]) + offset)


def test_a_repeated_row_with_noise(GPR):
    model = GPR(noise=0.5).learn([0, 1, 1, 2], [0, 1, 3, 0])
    assert one(model.predict(1)) == approx((1.3750678281, 0.41458832414), rel=1e-10)


def test_rows_with_their_own_noise_may_be_missed_beside_exact_ones(GPR):
    model = GPR().learn([0, 1, 1, 2], [0, 1, 1, 5], noise=[0, 0, 0, 4])
    assert model.jitter > 0
    assert model.predict(1).mean == approx(1)
    assert model.predict(2).mean < 2


@pytest.mark.parametrize(("gap", "is_singular"), [(6.2e-7, True), (6.45e-7, False), (1e-5, False)])
def test_the_threshold_for_jitter(GPR, gap, is_singular):
    # Two points have the smallest eigenvalue gap² / 2, and δ = 2e-13: the line is at 6.32e-7.
    assert bool(GPR().learn([0, gap], [1, 1]).jitter) == is_singular


def test_timestamps(GPR):
    model = GPR(1, 1.5, 0.01).learn(1.7e15 + np.arange(4), [0, 1, 0, -1])
    assert one(model.predict(1.7e15 + 1.5)) == approx((0.65503956963, 0.086078843896), rel=1e-10)


def test_small_integers(GPR):
    model = GPR(noise=0.1).learn(np.arange(3, dtype=np.uint8), [1, 2, 3])
    assert one(model.predict(np.uint8([1]))) == approx((1.9928507113, 0.2831513402), rel=1e-9)


def test_the_periodic_kernel_in_two_columns(GPR):
    X = [[0, 0], [1, 0], [0, 1]]
    assert kernels.Periodic()(X) == approx(np.ones((3, 3)), abs=1e-15)
    model = GPR(kernel=kernels.Periodic())
    assert model.learn(X, [2, 2, 2]).predict([5, -3]).mean == approx(2)


def test_latent_and_observed_std(GPR):
    model = GPR(noise=1).learn([0], [2])
    assert model.predict(0).std == approx(0.707107, abs=1e-6)
    assert model.predict(0, include_noise=True).std == approx(1.224745, abs=1e-6)


@pytest.mark.parametrize("shift", [0, 1.7e9])
@pytest.mark.parametrize("x", [np.arange(5.0), np.arange(40) / 8])
def test_a_linear_trend_is_extrapolated(GPR, shift, x):
    model = GPR(mean="linear").learn(x + shift, 100 + 2 * x)
    assert model.predict(10 + shift).mean == approx(120, abs=1e-6)


@pytest.mark.parametrize("ratio", [0.5, 0.99, 1.01, 2])
def test_an_eigenvalue_on_either_side_of_delta(GPR, ratio):
    # Ten distant pairs of equal rows: each pair's noise is an eigenvalue of Ky.
    x, delta = np.repeat(100.0 * np.arange(10), 2), 1e-13 * 20
    noise = np.append(np.full(18, 1.2 * delta), [ratio * delta] * 2)
    noise[-2:] += [-0.1 * delta, 0.1 * delta]  # so that the smallest noise alone does not tell
    assert GPR().learn(x, x, noise).jitter == approx(delta if ratio < 1 else 0, abs=1e-20)


def test_a_target_may_be_missed_by_a_hundred_thousandth_of_the_range(GPR):
    assert GPR().learn([0, 1, 1, 2], [0, 1, 1 + 1.8e-5, 0]).jitter > 0
    with pytest.raises(IllConditionedError, match="rows 1 and 2"):
        GPR().learn([0, 1, 1, 2], [0, 1, 1 + 2.2e-5, 0])


@pytest.mark.parametrize(("mean", "is_advised"), [(-1e4, True), ("linear", False)])
def test_a_constant_mean_is_advised_only_where_none_is_estimated(GPR, mean, is_advised):
    with pytest.raises(IllConditionedError) as refusal:
        GPR(1, 1e4, mean=mean).learn([1, 2, 3, 5, 8], [2.1, 3.9, 6.5, 7.7, 8.1])
    assert ('mean="constant"' in str(refusal.value)) == is_advised
