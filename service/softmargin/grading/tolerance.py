"""How near a number must be. Comparisons are inclusive and rational."""

from dataclasses import dataclass

from flint import fmpq

from softmargin.grading.expressions import Number

Span = tuple[fmpq, fmpq]  # The least and the greatest right value for which a student's number would pass.


@dataclass(frozen=True)
class Tolerance:
    """An answer a passes for x when |a − x| ≤ max(absolute, relative·|x|)."""

    absolute: fmpq
    relative: fmpq  # Below 1.

    def at(self, right: fmpq) -> fmpq:
        return max(self.absolute, self.relative * abs(right))

    def span(self, answer: Number) -> Span:
        value, error = answer
        low, high = (value - error, value + error) if error else (value, value)
        if not self.relative:
            return low - self.absolute, high + self.absolute
        return -self._greatest(-low), self._greatest(high)

    def _greatest(self, answer: fmpq) -> fmpq:
        return max(answer + self.absolute, answer / (1 - self.relative if answer > 0 else 1 + self.relative))
