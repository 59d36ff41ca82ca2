import itertools
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from softmargin.svm.budget import Budget
from softmargin.svm.model.kernels import Kernel
from softmargin.svm.solvers.exact import solver
from softmargin.svm.training import train
from tests.svm.problems import cases, fit_of, noisy_classes, problem_of, warning_codes

LATTICE = list(itertools.product(range(6), repeat=2))
XOR = [[-1, -1], [-1, 1], [1, -1], [1, 1]], [-1, 1, 1, -1]


@pytest.mark.parametrize("case", cases("exercises"), ids=lambda case: case["id"])
def test_textbook_exercises(case):
    fit, right = train(problem_of(case["request"]), Budget()), case["right"]
    exact, (least, most) = fit.exact, np.transpose(right["alpha_range"])
    assert (exact.w and [str(entry) for entry in exact.w]) == right["exact"]["w"]
    assert (str(exact.b), str(exact.objective)) == (right["exact"]["b"], right["exact"]["objective"])
    assert np.all((least - 1e-9 <= fit.alpha) & (fit.alpha <= most + 1e-9))
    assert fit.alpha_unique == right["alpha_unique"]
    assert fit.model.b == right["b"]
    assert 2 / fit.model.w_norm == pytest.approx(right["margin_width"], rel=1e-15)
    assert (fit.certificate.status, fit.certificate.solver) == ("optimal", "exact")


def test_grid_problems_in_any_order_and_their_ties():
    random = np.random.default_rng(0)
    for case in cases("grid"):
        problem, right = problem_of(case["request"]), case["right"]
        w, (low, high) = [Fraction(entry) for entry in right["w"]], map(Fraction, right["b_interval"])
        on_boundary = [w[0] * x + w[1] * z + (low + high) / 2 == 0 for x, z in LATTICE]
        for order in (slice(None), random.permutation(len(problem.labels))):
            fit = train(replace(problem, points=problem.points[order], labels=problem.labels[order]), Budget())
            assert (fit.exact.w, fit.exact.b_interval, fit.alpha_unique) == (w, (low, high), right["alpha_unique"])
            assert fit.model.w.tolist() == [float(entry) for entry in w]
            assert (fit.model.score(np.array(LATTICE, dtype=float)).values == 0).tolist() == on_boundary
            assert ("b_not_unique" in warning_codes(fit)) == (low < high)
            assert fit.certificate.status == "optimal"


@pytest.mark.parametrize("C", [0.1, 10.0, None])
@pytest.mark.parametrize("kernel", [Kernel("poly", 1.0, 2, 1.0), Kernel("rbf"), Kernel("rbf", 0.01)], ids=str)
def test_both_axes_tie_for_xor(kernel, C):
    model = fit_of(*XOR, kernel=kernel, C=C).model
    steps = np.linspace(-3, 3, 41)
    axes = np.vstack([np.outer(steps, [1, 0]), np.outer(steps, [0, 1])])
    assert not model.score(axes).values.any()
    assert np.sign(model.score(np.array([[1e-3, 1e-3], [1e-3, -1e-3]])).values).tolist() == [-1, 1]


@pytest.mark.parametrize("scaling", ["none", "standard", "minmax"])
@pytest.mark.parametrize("kernel", [Kernel(), Kernel("rbf")], ids=str)
def test_the_middle_of_two_far_decimals_ties(kernel, scaling):
    model = fit_of([[1000.1], [1000.2]], [-1, 1], C=None, kernel=kernel, scaling=scaling).model
    assert np.sign(model.score(np.array([[1000.15], [1000.150001]])).values).tolist() == [0, 1]


def test_posted_numbers_mean_their_shortest_decimals():
    weights = np.array([0.1, 0.2, 0.3, 0.0])
    kernel = Kernel("poly", None, 1, 0.0)
    settings = {"C": 0.1, "loss": "mean", "class_weights": "balanced", "sample_weights": weights, "kernel": kernel}
    exact = fit_of([[0.1], [0.4], [0.1], [0.7]], [-1, 1, -1, 1], **settings).exact
    assert exact.costs == [Fraction(1, 80), Fraction(1, 20), Fraction(3, 80), 0]
    assert exact.gamma == 50  # A third of the weight stands 0.3 from the rest: the variance is 0.02.
    assert exact.alpha == exact.costs
    assert exact.scores == [Fraction(-9, 80), Fraction(9, 80), Fraction(-9, 80), Fraction(27, 80)]


def test_duplicates_share_alpha_by_cost_and_it_is_not_unique():
    fit = fit_of([[0], [0], [2]], [-1, -1, 1], C=10.0, sample_weights=np.array([1.0, 3.0, 1.0]))
    assert fit.exact.alpha == [Fraction(1, 8), Fraction(3, 8), Fraction(1, 2)]
    assert fit.alpha_unique is False


def test_a_hundred_rows_of_full_length_decimals_are_exact():
    fit = fit_of(*noisy_classes(100, 10))
    assert fit.model.w.tolist() == [float(entry) for entry in fit.exact.w]
    assert fit.warnings == []


def test_too_many_digits_fall_back_to_floats_with_a_warning():
    fit = fit_of(*noisy_classes(60, 10), kernel=Kernel("poly", None, 10, 1.0))
    assert (fit.exact, fit.alpha_unique, fit.certificate.status) == (None, None, "optimal")
    assert warning_codes(fit) == ["exact_unavailable"]


def test_a_spent_budget_of_operations_falls_back_to_floats_with_a_warning(monkeypatch):
    monkeypatch.setattr(solver, "_OPERATIONS", 1000)
    fit = fit_of([[3, 3], [4, 3], [1, 1]], [1, 1, -1], C=None)
    assert fit.model.w == pytest.approx([0.5, 0.5], rel=1e-14)
    assert warning_codes(fit) == ["exact_unavailable"]
