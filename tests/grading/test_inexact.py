"""Problems that training does not solve exactly: RBF, scaled and large ones."""

from fractions import Fraction

import numpy as np
import pytest

from softmargin.errors import InvalidRequest
from tests.grading.classes import XOR, grades, passes
from tests.support.requests import cases, overlapping
from tests.svm.dual_qp import solve_dual
from tests.svm.oracle import optimum
from tests.svm.problems import problem_of

RBF = {"kernel": {"type": "rbf", "gamma": 0.5}}


def clarabel_answers(problem, gram):
    """From the dual, with C = 1."""
    labels = np.array(problem["labels"], dtype=float)
    objective, alpha, b = solve_dual(gram, labels, np.ones(len(labels)), tolerance=1e-13)
    scores = gram @ (alpha * labels) + b
    return {
        "alpha": alpha.tolist(),
        "support_vectors": np.flatnonzero(alpha > 1e-6).tolist(),
        "objective": objective,
        "scores": scores.tolist(),
        "predictions": np.sign(scores).tolist(),
        "slack": np.maximum(0, 1 - labels * scores).tolist(),
    }


def spoilt(answers, step):
    return {
        name: value[1:] if name == "support_vectors"
        else [-value[0], *value[1:]] if name == "predictions"
        else [value[0] + step, *value[1:]] if isinstance(value, list)
        else value + step
        for name, value in answers.items()
    }  # fmt: skip


@pytest.mark.parametrize(
    ("n_rows", "settings"),
    [(30, RBF), (150, RBF), (150, {}), (40, {"scaling": "standard"}), (40, RBF | {"scaling": "standard"})],
)
def test_another_solvers_answers_pass_and_near_misses_fail(n_rows, settings):
    problem = overlapping(n_rows) | settings
    points = np.array(problem["points"])
    points = (points - points.mean(axis=0)) / points.std(axis=0) if "scaling" in settings else points
    gram = np.exp(-0.5 * ((points[:, None] - points) ** 2).sum(axis=2)) if "kernel" in settings else points @ points.T
    answers = clarabel_answers(problem, gram)
    graded = grades(problem, " ".join(answers), [answers, spoilt(answers, 5.1e-5)], decimals=4)
    assert [result["score"] for result in graded["results"]] == [len(answers), 0]


@pytest.mark.parametrize("number", range(0, 200, 25))
def test_rbf_scores_pass_up_to_the_edge_of_the_tolerance(number):
    problem = cases("grid")[number]["request"] | RBF
    best = optimum(problem_of(problem))
    answers = [(best.scores + best.b_width / 2 + step).tolist() for step in (0, 0.999999e-3, 1.000001e-3)]
    assert passes(problem, "scores", answers, tolerance={"absolute": 1e-3}) == [True, True, False]


def test_rbf_keeps_its_ties_and_its_exact_halves():
    problem = XOR | RBF | {"C": 0.125}
    assert passes(problem, "alpha", [[0.12] * 4, [0.13] * 4, [0.131] * 4], decimals=2) == [True, True, False]
    assert (
        passes(XOR | RBF | {"hard_margin": True}, "predictions", [[1, -1], [-1, 1]], queries=[[0, 3], [0, 0]])
        == [True] * 2
    )


def test_copies_of_a_row_share_alpha_under_rbf():
    problem = {"points": [[0], [0], [2]], "labels": [-1, -1, 1], "hard_margin": True} | RBF
    alpha = 1 / (1 - np.exp(-2))
    answers = [[alpha, 0, alpha], [0.1, alpha - 0.1, alpha], [alpha, alpha, alpha]]
    assert passes(problem, "alpha", answers) == [True, True, False]
    supports = [[0, 2], [1, 2], [0, 1, 2], [2], [0, 1]]
    assert passes(problem, "support_vectors", supports, support_definition="alpha") == [True] * 3 + [False] * 2


@pytest.mark.parametrize(
    "case", [case for case in cases("hard") if "scores" in case["right"]], ids=lambda case: case["id"]
)
def test_ill_conditioned_problems_are_graded_rightly(case):
    answers = [case["right"], spoilt(case["right"], 1e-2 * max(100, case["right"]["objective"]))]
    graded = grades(case["request"], "objective scores", answers, tolerance={"absolute": 5e-3, "relative": 1e-6})
    assert [result["score"] for result in graded["results"]] == [2, 0]


def many_rows():
    """A problem with w = (5/6, 1/3) and b = −10/3, and thousands of rows far outside its margin."""
    (problem,) = (case["request"] for case in cases("exercises") if case["id"] == "zaki-21.3")
    far = np.random.default_rng(0).uniform(6, 9, size=(3000, 2)).round(3).tolist()
    return problem | {"points": problem["points"] + far, "labels": problem["labels"] + [1] * len(far)}


def test_a_large_problem_is_judged_within_its_certified_error():
    planes = [[Fraction(5, 6) + step, "1/3", "-10/3"] for step in (0, Fraction(5, 1000), Fraction(501, 100_000))]
    assert passes(many_rows(), "hyperplane", planes, decimals=2) == [True, True, False]


@pytest.mark.parametrize(
    ("item", "options", "reason"),
    [
        ("hyperplane", {"decimals": 14}, "too coarse"),
        ("alpha", {}, "not known"),
        ("support_vectors", {"support_definition": "margin"}, "not known"),
        ("predictions", {"queries": [[4, 0]]}, "too near a tie"),
    ],
)
def test_what_a_certificate_cannot_settle_is_refused(item, options, reason):
    with pytest.raises(InvalidRequest, match=f"^/rubric/{item}: .*{reason}"):
        grades(many_rows(), item, **options)
