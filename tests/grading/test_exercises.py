"""Textbook exercises, with the answers that were published for them."""

from fractions import Fraction
from itertools import combinations

import pytest

from tests.grading.classes import grades, outcomes, passes
from tests.grading.referee import Referee
from tests.support.requests import cases

EXERCISES = {case["id"]: case for case in cases("exercises")}
RIGHT, RESCALED = {}, {"hyperplane": "wrong_scale"}
FAULTS = {
    "islr-9.3": RESCALED,
    "lfd-final-11": RESCALED,
    "ventura-8pt": {"hyperplane": "bias_sign", "boundary": "bias_sign"},
}


def published_outcomes(name, **options):
    published = EXERCISES[name]["published"]
    answers = published | {"support_vectors": published.get("support")}
    items = "hyperplane boundary " * ("w" in published) + "alpha support_vectors"
    marks = grades(EXERCISES[name]["request"], items, [answers], **options)["results"][0]["items"]
    return {item: mark["mistake"] or mark["verdict"] for item, mark in marks.items() if mark["verdict"] != "missing"}


@pytest.mark.parametrize("name", [name for name, case in EXERCISES.items() if case["published"]])
def test_published_answers_get_their_verdicts(name):
    found = published_outcomes(name, decimals=2)
    assert found
    assert {item: outcome for item, outcome in found.items() if outcome != "correct"} == FAULTS.get(name, RIGHT)


def test_zaki_and_meira_pass_at_two_decimals_and_not_at_three():
    assert published_outcomes("zaki-21.3", decimals=2)["hyperplane"] == "correct"
    assert published_outcomes("zaki-21.3", decimals=3)["hyperplane"] != "correct"


def test_a_row_on_the_margin_with_no_alpha_supports_by_one_definition_only():
    found = [published_outcomes("lfd-ex8.13", support_definition=name) for name in ("margin", "alpha")]
    assert [each["support_vectors"] for each in found] == ["correct", "incorrect"]


@pytest.mark.parametrize("case", EXERCISES.values(), ids=EXERCISES)
def test_the_known_answer_passes_exactly_and_in_floats(case):
    right, exact = case["right"], case["right"]["exact"]
    plane = "hyperplane boundary " * bool(right["w"])
    strict = grades(case["request"], f"{plane}alpha objective", [exact], tolerance={"absolute": 0, "relative": 0})
    answers = right | {"support_vectors": right["on_or_inside_margin"], "separable": True}
    loose = grades(case["request"], f"{plane}alpha objective slack margin_width support_vectors separable", [answers])
    assert [each["results"][0]["score"] for each in (strict, loose)] == [2 + len(plane.split()), 6 + len(plane.split())]


@pytest.mark.parametrize("name", [name for name, case in EXERCISES.items() if case["right"]["w"]])
def test_the_optimum_in_floats_can_be_the_given_hyperplane(name):
    right = EXERCISES[name]["right"]
    answers, given = right | {"support_vectors": right["on_or_inside_margin"]}, {"w": right["w"], "b": right["b"]}
    graded = grades(EXERCISES[name]["request"], "support_vectors objective slack", [answers], hyperplane=given)
    assert graded["results"][0]["score"] == 3


@pytest.mark.parametrize("name", ["islr-9.3", "zaki-21.3", "mlcourse-5.2.1", "lfd-ex8.13"])
def test_every_subset_of_the_margin_is_judged_as_a_support(name):
    case = EXERCISES[name]
    exact, margin = case["right"]["exact"], case["right"]["on_or_inside_margin"]
    referee = Referee(case["request"], exact["w"], [Fraction(exact["b"])] * 2)
    subsets = [list(rows) for size in range(len(margin) + 1) for rows in combinations(margin, size)]
    expected = [referee.is_support(rows) for rows in subsets]
    assert passes(case["request"], "support_vectors", subsets, support_definition="alpha") == expected


def test_alphas_that_are_each_in_range_need_not_be_an_optimum():
    answers = [[0, 4, 0, 0, 3, 1, 0], [0, 2.5, 1.5, 0, 1.5, 2.5, 0], [0, 4, 0, 0, 0, 4, 0]]
    assert outcomes(EXERCISES["islr-9.3"]["request"], "alpha", answers) == ["correct", "correct", "incorrect"]
