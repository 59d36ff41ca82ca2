import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from softmargin.grading.expressions import Malformed, read_number

RATIONAL = {
    "2/3": "2/3", " −0.5 ": "-1/2", "+.5": "1/2", "5.": "5", "1E-3": "1/1000", "-2^2": "-4", "2^-2": "1/4",
    "2**3": "8", "1 - 1/3 - 1/3": "1/3", "1/2/2": "1/4", "3×(1+1)÷4": "3/2", "sqrt(9/4)": "3/2", "4^(1/2)": "2",
    "-¾": "-3/4", "0.1+0.2": "3/10", "1/-2": "-1/2", "007": "7", "2√4": "4",
}  # fmt: skip
ROOT_2 = math.sqrt(2)
IRRATIONAL = {
    "2*sqrt(2)": 2 * ROOT_2, "1/√2": 1 / ROOT_2, "2√2": 2 * ROOT_2, "√2/2": ROOT_2 / 2, "1/(2√2)": 0.5 / ROOT_2,
    "(1/2)√2": ROOT_2 / 2, "2^0.5": ROOT_2, "SQRT(1+sqrt(2))": math.sqrt(1 + ROOT_2), "-√2√2": -2, "√8-2√2": 0,
}  # fmt: skip
MALFORMED = [
    "1/0", "0/0", "0^-1", "1e999999999", "1e-999999999", "1e309", "9^9^9^9", "sqrt(-1)", "1/(√8-2√2)", "1/2√2", "",
    "two", "nan", "inf", "e", "1e", ".", "1,5", "1 1/2", "1½", "2²", "٣", "1_000", "0x10", "(1", "1)", "2^(1/3)",
    "2^√2", "__import__('os')", "(" * 5000, "-" * 100 + "1", "1" * 3000, "1e300*√2 - 1e300*√2", "((√2^400)^400)^400",
    math.nan, math.inf, 10**400, True, None, [1], {},
]  # fmt: skip


@pytest.mark.parametrize(("answer", "value"), [*RATIONAL.items(), (0.1, "1/10"), (10**30, 10**30), (-0.0, 0)])
def test_rational_answers_are_read_exactly(answer, value):
    number = read_number(answer)
    assert (str(number.value), number.error) == (str(value), 0)


@pytest.mark.parametrize(("text", "value"), IRRATIONAL.items())
def test_roots_are_read_to_many_digits(text, value):
    number = read_number(text)
    assert float(number.value) == pytest.approx(value, rel=1e-15, abs=1e-60)
    assert float(number.error) < 1e-60


@pytest.mark.parametrize("answer", MALFORMED, ids=lambda answer: ascii(answer)[:24])
def test_anything_else_is_malformed(answer):
    with pytest.raises(Malformed):
        read_number(answer)


def test_the_longest_exact_fraction_is_read():
    fraction = Fraction(10**1000 - 1, 10**1000 - 3)
    assert str(read_number(str(fraction)).value) == str(fraction)


@given(st.lists(st.sampled_from([*"0129.e+-*/^()√½ ", "sqrt(", "e400", "^400", "√2"])).map("".join) | st.text())
def test_any_text_is_a_finite_number_or_malformed(text):
    try:
        number = read_number(text)
    except Malformed:
        return
    assert math.isfinite(float(number.value))
