"""Sets of answers: the right ones, or those that one mistake leads to."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from flint import fmpq

from softmargin.grading.expressions import Number
from softmargin.grading.multipliers import Multipliers
from softmargin.grading.tolerance import Span, Tolerance
from softmargin.svm.model.ties import ABSTAIN, TiePolicy

_ZERO, _ONE = fmpq(), fmpq(1)
_TIE_LABELS = {None: (1, -1, ABSTAIN), "positive": (1,), "negative": (-1,), "abstain": (ABSTAIN,)}

Inequality = tuple[fmpq, fmpq, bool]  # (c, d, strict) is c·x ≤ d, or c·x < d.


class Target(Protocol):
    def accepts(self, answer: Any) -> bool: ...

    def example(self, tolerance: Tolerance) -> Any:
        """One member, as the reader would give it."""


def _solvable(inequalities: Iterable[Inequality], low: fmpq, high: fmpq | None) -> bool:
    """Whether one x from `low` to `high` meets them all."""
    open_below = open_above = False
    for factor, limit, strict in inequalities:
        if not factor:
            if limit < 0 or (strict and not limit):
                return False
            continue
        edge = limit / factor
        if factor < 0:
            if edge > low or (strict and edge == low):
                low, open_below = edge, strict
        elif high is None or edge < high or (strict and edge == high):
            high, open_above = edge, strict
        if high is not None and low >= high and (low > high or open_below or open_above):
            return False
    return True


class Entry(NamedTuple):
    """offset + slope·b, give or take the error."""

    offset: fmpq
    slope: fmpq
    error: fmpq


@dataclass(frozen=True)
class Segment:
    """Numbers that move together as b crosses its interval."""

    entries: list[Entry]
    b_interval: tuple[fmpq, fmpq] = (_ZERO, _ZERO)
    hinged: bool = False  # Each number is max(0, entry).
    or_more: bool = False  # Greater numbers belong too.

    @classmethod
    def of_number(cls, number: Number) -> "Segment":
        return cls([Entry(number.value, _ZERO, number.error)])

    def accepts(self, answer: Sequence[Span]) -> bool:
        if self._ranges is None:
            return _solvable(self._inequalities(answer), *self.b_interval)
        pairs = zip(self._ranges, answer, strict=True)
        return all(least <= high and (self.or_more or low <= most) for (least, most), (low, high) in pairs)

    @cached_property
    def _ranges(self) -> list[Span] | None:
        """Where b is unique, as it mostly is, each number can be checked by itself."""
        b, highest = self.b_interval
        if b < highest:
            return None
        ranges = [(offset + slope * b - error, offset + slope * b + error) for offset, slope, error in self.entries]
        return [(max(least, _ZERO), max(most, _ZERO)) for least, most in ranges] if self.hinged else ranges

    def _inequalities(self, answer: Sequence[Span]) -> Iterator[Inequality]:
        for (offset, slope, error), (low, high) in zip(self.entries, answer, strict=True):
            if self.hinged and high < _ZERO:
                yield _ZERO, high, False
            yield slope, high + error - offset, False
            if not (self.or_more or (self.hinged and low <= _ZERO)):
                yield -slope, offset + error - low, False

    def values(self) -> list[fmpq]:
        """At the middle of the interval."""
        b = sum(self.b_interval, _ZERO) / 2
        values = [offset + slope * b for offset, slope, _ in self.entries]
        return [max(value, _ZERO) for value in values] if self.hinged else values

    def example(self, tolerance: Tolerance) -> list[Span]:
        return [tolerance.span(Number(value + self.or_more)) for value in self.values()]

    def times(self, factor: int, b_factor: int | None = None) -> "Segment":
        """With `b_factor`, the part that comes from b is multiplied by that instead."""
        slope_factor = factor if b_factor is None else b_factor
        entries = [Entry(factor * offset, slope_factor * slope, abs(factor) * e) for offset, slope, e in self.entries]
        return Segment(entries, self.b_interval)


@dataclass(frozen=True)
class Multiples:
    """k·(w, b) for any k > 0. Only the last entry of the segment depends on b."""

    hyperplane: Segment

    def accepts(self, answer: Sequence[Span]) -> bool:
        if all(low <= 0 <= high for low, high in answer[:-1]):
            return False
        return _solvable(self._inequalities(answer), _ZERO, None)

    def _inequalities(self, answer: Sequence[Span]) -> Iterator[Inequality]:
        for (offset, slope, error), (low, high) in zip(self.hyperplane.entries, answer, strict=True):
            least, most = sorted(offset + slope * b for b in self.hyperplane.b_interval)
            yield least - error, high, False
            yield -most - error, -low, False

    def example(self, tolerance: Tolerance) -> list[Span]:
        return self.hyperplane.times(2).example(tolerance)


@dataclass(frozen=True)
class Alphas:
    """factorᵢ·αᵢ for any optimal α."""

    multipliers: Multipliers
    factors: list[int]

    def accepts(self, answer: Sequence[Span]) -> bool:
        pairs = zip(answer, self.factors, strict=True)
        return self.multipliers.meets([(a / k, b / k) if k > 0 else (b / k, a / k) for (a, b), k in pairs])

    def example(self, tolerance: Tolerance) -> list[Span]:
        return [
            tolerance.span(Number(k * alpha)) for k, alpha in zip(self.factors, self.multipliers.alpha, strict=True)
        ]


@dataclass(frozen=True)
class Supports:
    """Some listed sets of rows, and the support of any optimal α. `shift` is added to each row's number."""

    listed: list[frozenset[int]]
    multipliers: Multipliers | None
    shift: int = 0

    def accepts(self, answer: frozenset[int]) -> bool:
        rows = {row - self.shift for row in answer}
        return rows in self.listed or (self.multipliers is not None and self.multipliers.has_support(rows))

    def example(self, tolerance: Tolerance) -> frozenset[int]:
        rows = self.listed[0] if self.multipliers is None else self.multipliers.support
        return frozenset(row + self.shift for row in rows)


@dataclass(frozen=True)
class Signs:
    """The predictions that some b gives. A score within its error of the tie tolerance is a tie."""

    scores: Segment
    policy: TiePolicy | None
    tie_tolerance: fmpq

    def accepts(self, answer: Sequence[int]) -> bool:
        return _solvable(self._inequalities(answer), *self.scores.b_interval)

    def _inequalities(self, answer: Sequence[int]) -> Iterator[Inequality]:
        for (offset, slope, error), label in zip(self.scores.entries, answer, strict=True):
            band, takes_ties = self.tie_tolerance + error, label in _TIE_LABELS[self.policy]
            if label == ABSTAIN and not takes_ties:
                yield _ZERO, -_ONE, False
            for side in (1, -1) if label == ABSTAIN else (label,):
                # side·f ≥ −band where a tie gives this label, and side·f > band where it does not.
                yield -side * slope, side * offset + (band if takes_ties else -band), not takes_ties

    def ties(self) -> list[bool]:
        pairs = zip(self.scores.values(), self.scores.entries, strict=True)
        return [abs(score) <= self.tie_tolerance + entry.error for score, entry in pairs]

    def example(self, tolerance: Tolerance) -> list[int]:
        pairs = zip(self.scores.values(), self.ties(), strict=True)
        return [_TIE_LABELS[self.policy][0] if tie else 1 if score > 0 else -1 for score, tie in pairs]


@dataclass(frozen=True)
class Truth:
    value: bool

    def accepts(self, answer: bool) -> bool:
        return answer == self.value

    def example(self, tolerance: Tolerance) -> bool:
        return self.value
