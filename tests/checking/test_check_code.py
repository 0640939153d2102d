"""Students' implementations, right and wrong."""

import numpy as np
import pytest
from simulated_student import MISTAKES, Exercise, solve

from gprlearn import check_code


def program(solver=np.linalg.solve, clip=True, jitter=0.0):
    def predict(train_X, train_y, X, theta, len_scale, noise):
        def k(A, B):
            return theta * np.exp(-((A[:, None] - B) ** 2).sum(axis=2) / (2 * len_scale**2))

        Ky, K_star = k(train_X, train_X) + (noise + jitter) * np.eye(len(train_X)), k(train_X, X)
        variance = theta - np.diag(K_star.T @ solver(Ky, K_star))
        return K_star.T @ solver(Ky, train_y), np.sqrt(variance.clip(0) if clip else variance)

    return predict


def said(report):
    return " ".join(str(report).split())


@pytest.mark.parametrize("jitter", [0, 1e-8, 1e-6])
def test_a_right_program_passes(jitter):
    report = check_code(program(jitter=jitter))
    assert (report.ok, report.first_error, report.mistakes) == (True, None, [])
    assert "right on 6 of 6" in said(report)


def test_columns_and_lists_are_taken_and_arguments_may_be_overwritten():
    def untidy(train_X, train_y, X, *settings):
        means, stds = program()(train_X, train_y, X, *settings)
        train_X[:] = train_y[:] = X[:] = 0
        return means[:, None], stds.tolist()

    assert check_code(untidy).ok


# The function has no prior mean to drop, and returns no likelihood.
@pytest.mark.parametrize("mistake", [m for m in MISTAKES if not m.startswith(("prior", "lml"))])
def test_each_mistake_is_named(mistake):
    def predict(*arguments):
        route = "cholesky" if mistake.startswith("cholesky") else "elimination"
        values = solve(Exercise(*arguments), mistake, route=route, decimals=14)
        return values["mean"], values["std"]

    report = check_code(predict)
    assert not report.ok
    assert report.mistakes == [mistake]
    assert report.first_error.step in ("mean", "std")
    assert "fn(train_X, train_y, X, " in said(report)


def test_a_nan_std_is_explained():
    report = check_code(program(clip=False))
    assert (report.ok, report.mistakes, report.first_error.step) == (False, [], "std")
    assert np.isnan(report.first_error.got)
    assert "np.maximum(variance, 0)" in said(report)
    assert "explicit inverse" not in said(report)


def test_the_failure_of_an_explicit_inverse_is_explained():
    report = check_code(program(lambda A, B: np.linalg.inv(A) @ B))
    assert (report.ok, report.mistakes) == (False, [])
    assert "right on 5 of 6" in said(report)
    assert "This is how an explicit inverse fails" in said(report)


@pytest.mark.parametrize(
    ("fn", "message"),
    [
        (lambda *_: {}["<b>`"], "raised KeyError: '<b>`'"),
        (lambda *_: None, "must return a pair"),
        (lambda *_: (np.zeros(3), np.eye(3)), "the shapes (3,) and (3, 3)"),
        (lambda train_X, train_y: 0, "raised TypeError"),
    ],
)
def test_a_program_that_gives_no_answer_is_reported(fn, message):
    report = check_code(fn)
    assert not report.ok
    assert message in said(report)
    assert "<b>" not in report._repr_html_()


def test_only_a_function_is_taken():
    with pytest.raises(TypeError, match="function itself"):
        check_code(([1.0], [0.5]))
