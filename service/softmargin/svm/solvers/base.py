"""What every solver takes and returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from softmargin.svm.arrays import Floats
from softmargin.svm.budget import Budget
from softmargin.svm.fit import Candidate
from softmargin.svm.prepare import Prepared

# Tolerances, which are KKT violations in units of the margin: what float64 can reach, and none at all.
FULL_ACCURACY, EXACT = 1e-12, 0.0


@dataclass(frozen=True)
class Solution:
    """A solver's best α, with an entry for each prepared row. Only the certificate can say how good it is."""

    alpha: Floats
    solver: str
    iterations: int = 0
    # The rest is given by a solver that knows it better than α does.
    w: Floats | None = None  # Of a linear kernel, in the coordinates of the features.
    coefficients: Floats | None = None  # Of another kernel: Σαy at each distinct point.
    b: float | None = None  # In the coordinates of the features.
    violation: float | None = None  # Of the KKT conditions, as the solver last saw it.
    basis: list[int] | None = None  # Independent rows on the margin.
    rounded: Candidate | None = None  # The optimum itself, correctly rounded.
    unbounded: bool = False  # The dual seems to rise for ever along α, and so a hard margin to have no solution.


# solve(data, budget, tolerance, start). `start` is an earlier solver's solution, or one for another C, and may be
# ignored. None, like TooLarge, passes the problem on to the next solver.
Solver: TypeAlias = Callable[[Prepared, Budget, float, Solution | None], Solution | None]
