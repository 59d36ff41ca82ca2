"""On 200 small problems, every verdict is that of an independent referee."""

import math
import random
from fractions import Fraction

import pytest

from tests.grading.classes import grades
from tests.grading.referee import Referee
from tests.support.requests import cases

GRID = cases("grid")
HAIR = Fraction(1, 10**20)
COLUMNS = ("scores", "distances", "functional_margins", "hinge", "slack")
NUMBERS = ("objective", "margin_width", "half_margin")
NEED_W = ("boundary", "distances", "margin_width", "half_margin")


def roundings(numbers, places):
    """Halves go up, and then down."""
    unit, half = Fraction(1, 10**places), Fraction(1, 2)
    return [
        [math.floor(number / unit + half) * unit for number in numbers],
        [math.ceil(number / unit - half) * unit for number in numbers],
    ]


def nudged(numbers, chance, tolerance):
    """One number moves to the edge of the tolerance, or a hair past it."""
    place, sign = chance.randrange(len(numbers)), chance.choice([1, -1])
    for step in (tolerance, tolerance + HAIR):
        yield [number + sign * step * (index == place) for index, number in enumerate(numbers)]


def numeric_answers(referee, item, places, chance):
    tolerance, low, high = Fraction(1, 2 * 10**places), referee.low, referee.high
    for b in {low, high, low + (high - low) * Fraction(chance.randrange(100), 100)}:
        right = referee.numbers(item, b)
        yield from ((answer, True) for answer in [right, *roundings(right, places)])
        if item not in NEED_W:  # The referee's own roots are too short for an answer on the very edge.
            yield from (
                (answer, referee.passes(item, answer, tolerance)) for answer in nudged(right, chance, tolerance)
            )
    # Each number is right for some b, but not all for the same one.
    mixed = [chance.choice(pair) for pair in zip(referee.numbers(item, low), referee.numbers(item, high), strict=True)]
    beyond = [referee.numbers(item, b) for b in (low - tolerance * Fraction(9, 7), high + tolerance * Fraction(9, 7))]
    for answer in (
        mixed,
        *beyond,
        [number + tolerance * Fraction(chance.randint(-8, 8), 7) * (1 + HAIR) for number in mixed],
    ):
        yield answer, referee.passes(item, answer, tolerance)


def boundary_answers(referee, places, chance):
    tolerance = Fraction(1, 2 * 10**places)
    for b in {referee.low, referee.high}:
        for factor in (1, Fraction(chance.randint(1, 900), 70), -1):
            plane = [factor * number for number in referee.numbers("hyperplane", b)]
            for answer in (plane, *roundings(plane, places), *nudged(plane, chance, chance.choice([1, 2]) * tolerance)):
                yield answer, referee.is_boundary(answer, tolerance)


def alpha_answers(referee, optima, places, chance):
    tolerance = Fraction(1, 2 * 10**places)
    for alpha in optima:
        yield from ((answer, True) for answer in [list(alpha), *roundings(alpha, places)])
        yield next(nudged(alpha, chance, tolerance)), True
    mixed = [chance.choice(entries) for entries in zip(*optima, strict=True)]
    for answer in (mixed, next(nudged(optima[-1], chance, tolerance * chance.choice([Fraction(101, 100), 2, 3])))):
        if abs((distance := referee.alpha_distance(answer)) - tolerance) > 1e-7:
            yield answer, distance < tolerance


def support_answers(referee, optima, chance):
    by_margin = [referee.rows_within_margin(b) for b in (referee.low, referee.middle, referee.high)]
    by_alpha = [[row for row, value in enumerate(alpha) if value] for alpha in optima]
    yield from ((rows, True) for rows in by_margin + by_alpha)
    for rows, changed in ((by_margin[1], by_margin[1]), (by_alpha[0], range(len(referee.labels)))):
        answer = sorted({*rows} ^ {chance.choice(changed)})
        yield answer, answer in by_margin or referee.is_support(answer)


def prediction_answers(referee, chance):
    edges = sorted({referee.low, referee.high, *(-t for t in referee.terms if referee.low < -t < referee.high)})
    for b in (referee.low, referee.high, referee.middle):
        answer = [chance.choice([1, -1]) if score == 0 else 1 if score > 0 else -1 for score in referee.terms + b]
        yield list(answer), True
        answer[chance.randrange(len(answer))] *= -1
        yield answer, any(min((referee.terms + edge) * answer) >= 0 for edge in edges)


def named(item, answer):
    if item in ("hyperplane", "boundary"):
        return {"w": answer[:-1], "b": answer[-1]}
    return {item: answer[0] if item in NUMBERS else answer}


def checked(number):
    """How many right answers and how many wrong ones got the referee's verdict."""
    case, chance, places = GRID[number], random.Random(number), 1 + number % 3
    referee = Referee(case["request"], case["right"]["w"], case["right"]["b_interval"])
    n_vertices = 1 if case["right"]["alpha_unique"] else 4
    optima = [referee.extreme_alpha([chance.gauss() for _ in referee.labels]) for _ in range(n_vertices)]
    optima += [sum(optima) / n_vertices] * (n_vertices > 1)
    expected = {item: numeric_answers(referee, item, places, chance) for item in ("hyperplane", *COLUMNS, *NUMBERS)} | {
        "boundary": boundary_answers(referee, places, chance),
        "alpha": alpha_answers(referee, optima, places, chance),
        "support_vectors": support_answers(referee, optima, chance),
        "predictions": prediction_answers(referee, chance),
    }
    items = [item for item in expected if referee.norm or item not in NEED_W]
    trials = [(item, answer, right) for item in items for answer, right in expected[item]]
    answers = [named(item, answer) for item, answer, _ in trials]
    graded = grades(case["request"], " ".join(items), answers, decimals=places)

    for (item, answer, right), result in zip(trials, graded["results"], strict=True):
        assert result["items"][item]["verdict"] == ("correct" if right else "incorrect"), (number, item, answer)
    codes = [warning["code"] for warning in graded["warnings"]]
    assert ("alpha_not_unique" in codes) != case["right"]["alpha_unique"]
    assert ("b_not_unique" in codes) == (referee.low < referee.high)
    n_right = sum(bool(right) for _, _, right in trials)
    return n_right, len(trials) - n_right


@pytest.mark.parametrize("start", range(0, 200, 25))
def test_no_right_answer_is_refused_and_no_other_accepted(start):
    n_right, n_wrong = map(sum, zip(*map(checked, range(start, start + 25)), strict=True))
    assert n_right > 1000
    assert n_wrong > 300
