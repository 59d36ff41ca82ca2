"""Linear inequalities in one rational unknown."""

from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from flint import fmpq

Inequality = tuple[fmpq, fmpq, bool]  # (c, d, strict) is c·x ≤ d, or c·x < d.


class Interval(NamedTuple):
    low: fmpq
    high: fmpq | None  # None is no bound.
    open_below: bool
    open_above: bool


def solutions(inequalities: Iterable[Inequality], low: fmpq, high: fmpq | None) -> Interval | None:
    """The x from `low` to `high` that meet them all, if there are any."""
    open_below = open_above = False
    for factor, limit, strict in inequalities:
        if not factor:
            if limit < 0 or (strict and not limit):
                return None
            continue
        edge = limit / factor
        if factor < 0:
            if edge > low or (strict and edge == low):
                low, open_below = edge, strict
        elif high is None or edge < high or (strict and edge == high):
            high, open_above = edge, strict
        if high is not None and low >= high and (low > high or open_below or open_above):
            return None
    return Interval(low, high, open_below, open_above)


def most_met(groups: Iterable[Iterable[Inequality]], low: fmpq, high: fmpq) -> int:
    """The greatest number of the groups that one x from `low` to `high` meets."""
    # At one place, open intervals end first and start last.
    events = []
    for group in groups:
        if found := solutions(group, low, high):
            events += [(found.low, 3 if found.open_below else 1, 1), (found.high, 0 if found.open_above else 2, -1)]
    return max(accumulate(step for *_, step in sorted(events)), default=0)
