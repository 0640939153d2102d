"""What `check` takes, and what its report says."""

import numpy as np
import pytest
from simulated_student import MISTAKES, Exercise, solve

from gprlearn import TooLargeError, check, datasets, explain
from gprlearn.checking import assess
from gprlearn.checking.mistakes import mistaken_work
from gprlearn.kernels import RBF, Linear, Matern
from gprlearn.reference import GPR
from gprlearn.worked.problem import Problem
from gprlearn.worked.steps import ANSWERS

FIVE = datasets.five_points()
TWO = Exercise(np.array([[0.0], [1.0]]), np.array([1.0, 3.0]), np.array([[2.0]]))
THREE = Exercise(np.array([[0.0], [2.0], [3.0]]), np.array([2.0, -1, 4]), np.array([[1.0], [5.0]]))
SQUARE = THREE._replace(queries=np.array([[1.0], [5.0], [2.5]]))
CLOSE = Exercise(np.arange(4)[:, None] * 0.5, np.array([1.0, 2, 0, 1]), np.array([[2.5]]), noise=0)


def checked(exercise, **values):
    return check(exercise.model(), exercise.queries, **values)


def said(report):
    return " ".join(str(report).split())


def test_the_five_point_example():
    model = GPR().learn(*FIVE)
    assert check(model, [6, 3], mean=0.6644, std=0.9940, lml=-33.2879).ok
    assert check(model, [6, 3], mean=0.6644, std=0.9879).mistakes == ["variance-as-std"]
    assert check(model, [6, 3], std=0.9879).mistakes == ["variance-as-std"]
    assert check(model, [6, 3], lml=33.2879).mistakes == ["lml-sign"]
    assert check(model, [6, 3], mean=0.66).mistakes == ["rounded-too-early"]
    assert check(model, [6, 3], mean=0.75).mistakes == []
    assert check(model, FIVE[0], mean=FIVE[1], std=[0] * 5).ok


def test_a_report_shows_the_cell_teaches_and_follows_through():
    report = checked(TWO, **solve(TWO, "noise-omitted"))
    error = report.first_error
    assert (error.step, error.index, error.got, error.expected) == ("Ky", (0, 0), 2.5, 2.8)
    assert report.follows == ["Ky_inv", "weights", "mean", "variance", "std", "lml"]
    assert "your Ky[0,0] is 2.5 and should be 2.8" in said(report)
    assert "2.5 + 0.3 = 2.8" in said(report)
    assert "noise-omitted. The noise is missing from Ky" in said(report)
    assert "weights follows correctly from your Ky_inv" in said(report)
    assert max(map(len, str(report).splitlines())) <= 80
    assert "<math" in report._repr_html_()


def test_mistakes_that_give_the_same_numbers_are_both_listed():
    exercise = THREE._replace(len_scale=2.0)
    values = solve(exercise, "missing-half")
    for given in (values, {"mean": values["mean"]}):
        report = checked(exercise, **given)
        assert report.mistakes == ["missing-half", "len-scale-not-squared"]
        assert "cannot tell which" in said(report)


def test_a_mistake_is_named_beside_a_later_slip():
    report = checked(THREE, **solve(THREE, "theta-dropped", slip=("weights", (1,), 0.4)))
    assert report.mistakes == ["theta-dropped"]
    assert report.steps["weights"].slipped.tolist() == [False, True, False]
    assert "mean" in report.follows


def test_three_mistakes_in_different_steps():
    made = ["missing-half", "inverse-elementwise", "variance-sign"]
    assert checked(THREE, **solve(THREE, *made)).mistakes == made


@pytest.mark.parametrize("exercise", [THREE, SQUARE], ids=["n ≠ m", "n = m"])
def test_k_star_passes_in_either_orientation(exercise):
    for mistakes in ([], ["missing-half"]):
        values = solve(exercise, *mistakes)
        report = checked(exercise, **values | {"K_star": values["K_star"].T})
        assert (report.ok, report.mistakes) == (not mistakes, mistakes)
        assert "a row for each query" in said(report)


def test_values_are_taken_as_typed():
    K_star = [1.0278, 2.0018]
    for typed in (K_star, [K_star], [[k] for k in K_star], tuple(K_star), np.float32(K_star)):
        assert checked(TWO, K_star=typed, K_star_star=2.5, std=[[0.9746]]).ok


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({}, "nothing to check"),
        ({"Ky": [2.8, 2.0]}, "Ky must be 2 × 2 in this problem, but it is a list of 2"),
        ({"mean": [1, 2]}, "mean must be one number"),
        ({"Ky": [[2.8], [2.0, 2.8]]}, "rows of different lengths"),
        ({"weights": [1, "2,5"]}, r"weights\[1\] is '2,5'"),
        ({"mean": []}, "mean must be one number"),
        ({"mean": 1, "decimals": -1}, "decimals"),
    ],
)
def test_bad_values_are_refused_by_name(values, message):
    with pytest.raises(ValueError, match=message):
        checked(TWO, **values)


def test_a_large_problem_is_refused():
    with pytest.raises(TooLargeError, match="up to 50"):
        check(TWO.model(), np.arange(51), mean=np.zeros(51))


def test_blank_cells_are_neither_right_nor_wrong():
    values = solve(TWO, "missing-half")
    (a, b), (_, d) = values["Ky"].tolist()
    for Ky in ([[a, b], [None, d]], np.ma.masked_invalid([[a, b], [np.nan, d]])):
        report = checked(TWO, Ky=Ky, Ky_inv=values["Ky_inv"], weights=[None, None])
        verdict = report.steps["Ky"]
        assert verdict.right.tolist() == [[True, False], [False, True]]
        assert verdict.wrong.tolist() == [[False, True], [False, False]]
        assert (report.mistakes, report.follows) == (["missing-half"], ["Ky_inv"])
        assert list(report.steps) == ["Ky", "Ky_inv"]
    assert assess(Problem.of(TWO.model(), 2), {"mean": None}).steps == {}


@pytest.mark.parametrize("filler", [0.0, 1.0, -1.0, np.nan, np.inf, 1e300])
@pytest.mark.parametrize("route", ["cofactors", "cholesky"])
def test_made_up_values_are_wrong_and_get_no_name(filler, route):
    values = {step: np.full_like(v, filler) for step, v in solve(THREE, route=route).items()}
    report = checked(THREE, **values)
    assert report.mistakes == []
    assert not any(verdict.right.all() for verdict in report.steps.values())
    assert report.follows == []
    assert "The first error: your Ky[0,0]" in said(report)


@pytest.mark.parametrize("route", ["cofactors", "cholesky"])
def test_an_ill_conditioned_problem_asks_for_more_decimals(route):
    exercise = CLOSE._replace(len_scale=1.3)
    values = solve(exercise, route=route)
    assert abs(values["mean"] - exercise.model().predict(exercise.queries).mean) > 0.1
    for given in (values, {"mean": values["mean"]}):
        report = checked(exercise, **given)
        assert report.ok
        assert "More decimals are needed" in said(report)
    needed = int(said(checked(exercise, mean=values["mean"])).split("decimals=")[1][:-1])
    better = solve(exercise, route=route, decimals=needed)["mean"]
    assert "More decimals" not in said(checked(exercise, mean=better, decimals=needed))
    assert "More decimals" not in said(checked(TWO, **solve(TWO)))


def test_a_wide_tolerance_hides_neither_a_mistake_nor_nonsense():
    assert not checked(CLOSE, mean=1e4).ok
    mean = solve(CLOSE, "len-scale-not-squared", decimals=12)["mean"].round(4)
    assert checked(CLOSE, mean=mean).mistakes == ["len-scale-not-squared"]


@pytest.mark.parametrize("mean", [1.5, "constant", "linear"])
def test_other_kernels_means_and_noise(mean):
    def model(noise):
        kernel = RBF(2.5, [1.5, 3]) * Matern(1.5, 2) + Linear(0.2)
        return GPR(kernel=kernel, mean=mean).learn(*FIVE, noise=noise)

    noise, X = np.array([0.2, 0.3, 0.4, 0.5, 0.6]), [[6, 3], [2.5, 2.5]]
    for used, mistakes in ((noise, []), (noise**2, ["noise-squared"])):
        work = explain(model(used), X)
        values = {step: np.round(getattr(work, step), 4) for step in ("mean", "cov", "std", "lml")}
        report = check(model(noise), X, **values)
        assert (report.ok, report.mistakes) == (not mistakes, mistakes)


@pytest.mark.parametrize("mistake", MISTAKES[:-1])
def test_the_values_that_each_mistake_gives(mistake):
    exercise = SQUARE._replace(prior=2.0)
    work = next(
        w
        for id, w in mistaken_work(Problem.of(exercise.model(), exercise.queries), ANSWERS)
        if id == mistake
    )
    route = "cholesky" if work.method == "cholesky" else "cofactors"
    for step, values in solve(exercise, mistake, route=route, decimals=12).items():
        np.testing.assert_allclose(work.result(step), np.nan_to_num(values), atol=1e-8)


def test_round_numbers_that_a_mistake_gives_are_not_made_up():
    exercise = Exercise(np.c_[[0.0, 10]], np.array([1.0, 3]), np.c_[[2.0]], len_scale=4.5)
    values = solve(exercise, "len-scale-not-squared")
    assert values["Ky"].tolist() == [[2.8, 0], [0, 2.8]]
    report = checked(exercise, **values)
    assert report.mistakes == ["len-scale-not-squared"]
    assert "Ky_inv" in report.follows
