"""Numbers as students write them: "2/3", "−0.5", "2*sqrt(2)", "1/√2". Nothing is evaluated as code.

    sum     = product {("+" | "-") product}
    product = signed {("*" | "/") signed | root}
    signed  = ("+" | "-") signed | power
    power   = atom ["^" signed]
    atom    = number | "(" sum ")" | root
    root    = "√" atom

Values stay rational until a root is irrational, and are balls with a proven radius from there on.
"""

import math
import re
import sys
import unicodedata
from typing import Any, NamedTuple

from flint import arb, ctx, fmpq

from softmargin.svm.rational import decimal

# An exact solution's fractions have up to a thousand digits above the line and below it.
MAX_CHARACTERS, MAX_TOKENS = 2500, 60
_MAX_BITS, _MAX_EXPONENT = 10_000, 400
_PRECISION = 256  # Bits. The key's own roots have more, so a ball around the same root holds them.
_LARGEST = fmpq(int(sys.float_info.max))

_SPELLINGS = str.maketrans("−–—×·⋅∗÷⁄∕", "---****///")
_TOKEN = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?|sqrt|\*\*|\S")
_PLAIN_FRACTION = re.compile(r"(-?[0-9]{1,30})/([1-9][0-9]{0,30})")  # The commonest text, read without the parser.
_SYNONYMS = {"sqrt": "√", "**": "^"}
_VULGAR_FRACTIONS = "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅐⅛⅜⅝⅞⅑⅒"
_NO_NUMBER = "is not a number. Write a decimal with a point, a fraction or a root, such as 0.5, 2/3 or 2*sqrt(2)"
_OUT_OF_RANGE = "is too large, too small or too long to be read"

Value = Any  # fmpq or arb.


class Malformed(Exception):
    """The message is for the student, and never repeats what the student wrote."""


class Number(NamedTuple):
    value: fmpq
    error: fmpq = fmpq()  # The truth is within this of `value`.


def read_number(answer: object) -> Number:
    """A JSON number, which means its shortest decimal form, or text."""
    if type(answer) is float:
        if not math.isfinite(answer):
            raise Malformed("is not a finite number")
        return Number(decimal(answer))
    if type(answer) is int:
        number = Number(fmpq(answer))
    elif type(answer) is str:
        number = _read_text(answer)
    else:
        raise Malformed(_NO_NUMBER)
    if abs(number.value) > _LARGEST:
        raise Malformed(_OUT_OF_RANGE)
    return number


def square_root(square: fmpq) -> fmpq:
    """Exact if the root is rational, and otherwise right to far more digits than any answer is read to."""
    numerator, denominator, bits = int(square.p), int(square.q), 2 * _PRECISION
    return fmpq(math.isqrt(numerator * denominator << 2 * bits), denominator << bits)


def _read_text(text: str) -> Number:
    if plain := _PLAIN_FRACTION.fullmatch(text):
        return Number(fmpq(int(plain[1]), int(plain[2])))
    if len(text) > MAX_CHARACTERS or len(tokens := _TOKEN.findall(text.lower().translate(_SPELLINGS))) > MAX_TOKENS:
        raise Malformed(_OUT_OF_RANGE)
    parser = _Parser([_SYNONYMS.get(token, token) for token in reversed(tokens)])
    with ctx.workprec(_PRECISION):
        value = parser.sum()
        if parser.tokens:
            raise Malformed(_NO_NUMBER)
        if isinstance(value, fmpq):
            return Number(value)
        number = Number(value.mid().fmpq(), value.rad().fmpq())
    # Cancellation can leave a ball so wide that it would hold every right answer.
    if number.error > fmpq(1, 2**160) * (abs(number.value) + fmpq(1, 2**32)):
        raise Malformed("loses its digits to cancellation. Simplify it")
    return number


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens  # The next one is last.

    def take(self, *wanted: str) -> str | None:
        return self.tokens.pop() if self.tokens and self.tokens[-1] in wanted else None

    def sum(self) -> Value:
        value = self.product()
        while sign := self.take("+", "-"):
            value = _bounded(value + self.product() if sign == "+" else value - self.product())
        return value

    def product(self) -> Value:
        value, operator = self.signed(), None
        while True:
            if self.tokens[-1:] == ["√"]:
                if operator == "/":
                    raise Malformed("can be read in two ways. Add brackets, as in 1/(2√2) or (1/2)√2")
                value = _bounded(value * self.power())
            elif operator := self.take("*", "/"):
                value = _bounded(value * (self.signed() if operator == "*" else _inverse(self.signed())))
            else:
                return value

    def signed(self) -> Value:
        if sign := self.take("+", "-"):
            return self.signed() if sign == "+" else -self.signed()
        return self.power()

    def power(self) -> Value:
        base = self.atom()
        return _power(base, self.signed()) if self.take("^") else base

    def atom(self) -> Value:
        if self.take("√"):
            return _root(self.atom())
        if not self.take("("):
            return _literal(self.tokens.pop() if self.tokens else "")
        value = self.sum()
        if not self.take(")"):
            raise Malformed(_NO_NUMBER)
        return value


def _literal(token: str) -> fmpq:
    if token and token in _VULGAR_FRACTIONS:
        return fmpq(*map(int, unicodedata.normalize("NFKC", token).split("⁄")))
    mantissa, _, exponent = token.partition("e")
    whole, _, places = mantissa.partition(".")
    if not ((digits := whole + places).isascii() and digits.isdigit()):
        raise Malformed(_NO_NUMBER)
    if abs(power := int(exponent or 0)) > _MAX_EXPONENT:
        raise Malformed(_OUT_OF_RANGE)
    return int(digits) * fmpq(10) ** (power - len(places))


def _inverse(value: Value) -> Value:
    if not abs(value) > 0:
        raise Malformed("divides by zero")
    return 1 / value


def _root(value: Value) -> Value:
    if not value >= 0:
        raise Malformed("takes the root of a negative number")
    if isinstance(value, fmpq) and (root := square_root(value)) ** 2 == value:
        return root
    return arb(value).sqrt()


def _power(base: Value, exponent: Value) -> Value:
    if not isinstance(exponent, fmpq) or exponent.q > 2:
        raise Malformed("has a power that is neither whole nor a half")
    times = abs(int(exponent.p))
    if times > _MAX_EXPONENT or times * _bits(base) > _MAX_BITS:
        raise Malformed(_OUT_OF_RANGE)
    value = _bounded((base if exponent.q == 1 else _root(base)) ** times)
    return value if exponent >= 0 else _inverse(value)


def _bits(value: Value) -> int:
    if isinstance(value, fmpq):
        return int(value.height_bits())
    mantissa, exponent = value.abs_upper().man_exp()
    return abs(int(exponent) + int(mantissa).bit_length())


def _bounded(value: Value) -> Value:
    if _bits(value) > _MAX_BITS:
        raise Malformed(_OUT_OF_RANGE)
    return value
