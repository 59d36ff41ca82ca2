"""The problems with known answers, through HTTP."""

from fractions import Fraction
from itertools import product

import pytest
from pytest import approx  # noqa: PT013

from tests.support.requests import answer, cases, problem, train

LATTICE = list(product(range(6), repeat=2))


@pytest.mark.parametrize("case", cases("exercises"), ids=lambda case: case["id"])
def test_textbook_exercise(http, name, case):
    right = case["right"]
    version = train(http, name, case["request"])
    solution = version["solution"]
    samples = answer(http.get(f"/v1/models/{name}/versions/1/samples"))

    assert version["certificate"]["status"] == "optimal"
    assert solution["w"] == (right["w"] and approx(right["w"], abs=1e-9))
    for key in ("b", "margin_width"):
        assert solution[key] == approx(right[key], abs=1e-9)
    assert version["summary"]["objective"] == approx(right["objective"], abs=1e-9)
    assert samples["slack"] == approx(right["slack"], abs=1e-9)
    assert solution["alpha_unique"] is right["alpha_unique"]
    for alpha, (low, high) in zip(samples["alpha"], right["alpha_range"], strict=True):
        assert low - 1e-9 <= alpha <= high + 1e-9
    support = {row for row, is_support in enumerate(samples["support"]) if is_support}
    assert set(right["support_always"]) <= support <= set(right["support_possible"])
    not_outside = [row for row, region in enumerate(samples["regions"]) if region != "outside_margin"]
    assert not_outside == right["on_or_inside_margin"]
    for key in ("w", "b", "objective", *["alpha"] * right["alpha_unique"]):
        assert solution["exact"][key] == right["exact"][key]


def test_grid_problems_are_exact_and_tie_on_the_true_boundary_alone(http, name):
    n_ties = 0
    for case in cases("grid"):
        right = case["right"]
        exact = train(http, name, case["request"])["solution"]["exact"]
        assert (exact["w"], exact["b_interval"]) == (right["w"], right["b_interval"]), case

        w, b = [Fraction(each) for each in right["w"]], sum(map(Fraction, right["b_interval"])) / 2
        predicted = answer(http.post(f"/v1/models/{name}/versions/latest/predict", json={"points": LATTICE}))
        assert predicted["ties"] == [w[0] * x + w[1] * y + b == 0 for x, y in LATTICE], case
        n_ties += sum(predicted["ties"])
    assert n_ties > 100


@pytest.mark.parametrize("case", cases("hard"), ids=lambda case: case["id"])
def test_hard_problem(http, name, case):
    request, right = case["request"], case["right"]
    response = http.post(f"/v1/models/{name}/versions", json=request | {"time_limit": 2})
    if "error" in right:
        problem(response, 422, right["error"])
        return
    assert answer(response, 201)["summary"]["objective"] == approx(right["objective"], rel=1e-5)
    scored = answer(http.post(f"/v1/models/{name}/versions/1/score", json={"points": request["points"]}))
    assert scored["scores"] == approx(right["scores"], rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("kernel", [{"type": "poly", "gamma": 1, "degree": 2, "coef0": 1}, {"type": "rbf", "gamma": 1}])
def test_both_axes_tie_for_xor(http, name, kernel):
    train(http, name, {"points": [[-1, -1], [-1, 1], [1, -1], [1, 1]], "labels": [-1, 1, 1, -1], "kernel": kernel})
    on_axes = [[0, 0], [0, 0.3], [0, -2], [1.7, 0], [-1, 0]]
    predicted = answer(http.post(f"/v1/models/{name}/versions/1/predict", json={"points": [*on_axes, [0.01, 0.01]]}))
    assert predicted["ties"] == [True] * 5 + [False]
