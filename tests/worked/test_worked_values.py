"""The numbers of a worked solution, and what `explain` refuses."""

import subprocess
import sys

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from worked_examples import EXAMPLES, FIVE, QUERIES

import gprlearn
from gprlearn import NotLearnedError, TooLargeError, explain
from gprlearn.reference import GPR


@pytest.mark.parametrize("method", ["inverse", "cholesky"])
def test_every_step_agrees_with_extended_precision(method):
    work = explain(GPR(2.5, 1.5, 0.3).learn(*FIVE), QUERIES, method)

    def k(A, B):
        return mpmath.matrix([[2.5 * mpmath.exp(-sum((a - b) ** 2) / 4.5) for b in B] for a in A])

    with mpmath.workdps(40):
        X, queries = FIVE[0], np.array(QUERIES)
        Ky, K_star = k(X, X) + 0.3 * mpmath.eye(5), k(X, queries)
        expected = {
            "Ky": Ky,
            "K_star": K_star,
            "K_star_star": k(queries, queries),
            "Ky_inv": Ky**-1,
            "L": mpmath.cholesky(Ky),
            "weights": Ky**-1 * mpmath.matrix(FIVE[1]),
            "cov": k(queries, queries) - K_star.T * Ky**-1 * K_star,
        }
    for step, values in expected.items():
        assert_allclose(getattr(work, step), np.array(values.tolist(), float).squeeze(), atol=1e-13)
    assert_allclose(work.mean, [2.1827038486, 2.5486556777], rtol=1e-10)
    assert_allclose(work.std, [1.4623595355, 0.46899436992], rtol=1e-10)
    assert_allclose(work.variance, work.std**2)
    assert work.lml == pytest.approx(-18.632785288, rel=1e-10)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_answer_is_the_models(name):
    model, X = EXAMPLES[name]
    work, (mean, cov) = explain(model, X), model.predict_cov(X)
    assert_allclose(work.mean, mean, rtol=1e-9)
    assert_allclose(work.cov, cov, atol=1e-10 * work.K_star_star.max())
    assert work.lml == pytest.approx(model.log_marginal_likelihood())
    assert (work.variance >= 0).all()


def test_the_fast_model_gets_the_same_solution():
    fast, plain = (kind(2.5, 1.5, 0.3).learn(*FIVE) for kind in (gprlearn.GPR, GPR))
    assert explain(fast, QUERIES).to_text() == explain(plain, QUERIES).to_text()
    assert gprlearn.check(fast, [6, 3], mean=2.1827).ok


@pytest.mark.parametrize("method", ["inverse", "cholesky"])
def test_where_an_inverse_fails_it_says_so_and_stays_right(method):
    x = np.linspace(0, 5, 30)
    work = explain(GPR().learn(x, np.sin(x)), 2.55, method)
    text = " ".join(work.to_text().split())
    assert work.method == "cholesky"
    assert work.mean[0] == pytest.approx(0.5576837174, abs=1e-6)
    assert "mean = 0.5577" in text
    assert "jitter = 3e-12" in text
    assert ("The inverse cannot be used here" in text) == (method == "inverse")


def test_a_pencil_is_warned_of_an_ill_conditioned_problem():
    assert "Take care by hand" in explain(*EXAMPLES["ill-conditioned"]).to_text()
    assert "Take care by hand" not in explain(*EXAMPLES["five points"]).to_text()


@pytest.mark.parametrize("shift", [0, 1.7e9])
def test_a_trend_survives_timestamps(shift):
    x = np.arange(5.0)
    work = explain(GPR(mean="linear").learn(x + shift, 100 + 2 * x), 10 + shift)
    assert work.mean[0] == pytest.approx(120, abs=1e-9)


def test_a_solution_is_not_changed_afterwards():
    model, X = GPR(2.5, 1.5, 0.3).learn(*FIVE), np.array(QUERIES, float)
    work = explain(model, X)
    X[:] = 0
    model.learn([0, 1], [5, 6])
    assert "2.1827" in work.to_text()
    with pytest.raises(ValueError, match="read-only"):
        work.Ky[0, 0] = 9


def test_a_cell_is_named_either_way():
    work = explain(*EXAMPLES["five points"])
    text = work.cell("K_star", 2, 0).to_text()
    assert "(3 - 6)² + (2 - 3)²" in text
    assert "1 × exp(-10 / (2 × 1²))" in text
    assert text == str(work.cell("K_star[2, 0]")) == str(work.cell("K_star", -3, -1))
    with pytest.raises(IndexError, match=r"shape \(5, 1\)"):
        work.cell("K_star", 0, 2)
    with pytest.raises(ValueError, match="Choose from Ky, K_star"):
        work.cell("Kstar", 0, 0)


def test_refusals():
    model = EXAMPLES["two points"][0]
    with pytest.raises(TooLargeError, match="up to 200"):
        explain(model, np.arange(1e6))
    with pytest.raises(NotLearnedError):
        explain(GPR(), [1])
    with pytest.raises(TypeError, match="learned GPR"):
        explain([1, 2], [1])
    with pytest.raises(ValueError, match="cholesky"):
        explain(model, [1], method="qr")
    for decimals in (0, 2.5, 13):
        with pytest.raises(ValueError, match="decimals"):
            explain(model, [1], decimals=decimals)


def test_nothing_is_compiled():
    program = (
        "import sys, gprlearn\n"
        "model = gprlearn.reference.GPR().learn([0, 1], [1, 3])\n"
        "gprlearn.explain(model, 2).to_html(), str(gprlearn.check(model, 2, mean=1))\n"
        "assert not {'numba', 'matplotlib'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


@pytest.mark.parametrize(("method", "helper"), [("inverse", "A"), ("cholesky", "V")])
def test_an_opened_variance_shows_where_its_terms_come_from(method, helper):
    model = GPR(2.5, 1.5, 0.3).learn([0, 1], [1, 3])
    text = explain(model, [2], method).cell("variance", 0).to_text()
    assert (
        text.index(f"{helper}[0,0] =") < text.index(f"{helper}[1,0] =") < text.index("cov[0,0] =")
    )
