"""GPRegressor behaves as scikit-learn expects, and gives scikit-learn's own GP's answers."""

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as sk
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from gprlearn import datasets, kernels
from gprlearn.sklearn import GPRegressor

X = np.random.default_rng(0).uniform(0, 5, (40, 2))
Y = np.sin(X[:, 0]) + X[:, 1] / 5 + np.random.default_rng(1).normal(0, 0.1, 40)


def theirs(len_scale):
    kernel = sk.ConstantKernel(2.5) * sk.RBF(len_scale)
    return GaussianProcessRegressor(kernel, alpha=0.3, optimizer=None)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [GPRegressor(), GPRegressor(1.0, 2.0, 0.1)], ids=repr)
def test_estimator_checks(estimator):
    assert {result["status"] for result in check_estimator(estimator)} <= {"passed", "skipped"}


@pytest.mark.parametrize(
    "estimator", [GPRegressor(2.5, 1.5, 0.3), GPRegressor(kernel=kernels.RBF(2.5, 1.5), noise=0.3)]
)
def test_given_values_give_the_pencil_answer(estimator):
    answer = estimator.fit(*datasets.five_points()).predict([[6, 3]], return_std=True)
    assert np.ravel(answer) == pytest.approx([2.1827038486, 1.4623595355])
    _, std = estimator.predict([[6, 3]], return_std=True, include_noise=True)
    assert std**2 == pytest.approx(1.4623595355**2 + 0.3)


def test_only_what_is_left_open_is_tuned():
    model = GPRegressor(len_scale=2.0).fit(X, Y).model_
    assert model.len_scale == 2 and 0.003 < model.noise < 0.03
    kernel = kernels.Matern(1, [1, 1]) + kernels.Constant()
    assert GPRegressor(kernel=kernel).fit(X, Y).model_.kernel.parts[0].len_scale.tolist() == [1, 1]
    tuned = GPRegressor(kernel=kernel, tune_kernel=True).fit(X, Y).model_.kernel.parts[0]
    assert tuned.len_scale[1] > 2 * tuned.len_scale[0]


def test_column_names_are_checked_until_a_fit_without_them():
    estimator = GPRegressor(2.5, 1.5, 0.3).fit(pd.DataFrame(X, columns=["a", "b"]), Y)
    with pytest.warns(UserWarning, match="feature names"):
        estimator.predict(X)
    assert not hasattr(estimator.fit(X, Y), "feature_names_in_")


def test_it_predicts_from_read_only_memory_maps(tmp_path):
    joblib.dump(GPRegressor(2.5, 1.5, 0.3).fit(X, Y), tmp_path / "model")
    again = joblib.load(tmp_path / "model", mmap_mode="r")
    assert again.predict(X) == pytest.approx(theirs(1.5).fit(X, Y).predict(X))


def test_in_a_pipeline_under_cross_validation():
    ours, expected = (
        cross_val_score(make_pipeline(StandardScaler(), last), X, Y)
        for last in (GPRegressor(2.5, 1.5, 0.3), theirs(1.5))
    )
    assert ours == pytest.approx(expected)


def test_a_grid_search_in_two_processes():
    lengths = [0.2, 1.5, 20]
    search = GridSearchCV(GPRegressor(2.5, noise=0.3), {"len_scale": lengths}, n_jobs=2).fit(X, Y)
    expected = [cross_val_score(theirs(length), X, Y).mean() for length in lengths]
    assert search.cv_results_["mean_test_score"] == pytest.approx(expected)
