"""The finish: Newton steps on the free rows, which join and leave one at a time until the KKT equations hold.

Unlike SMO it ends at the rounding level, and takes no longer on an ill-conditioned kernel matrix.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from softmargin.svm.arrays import Floats
from softmargin.svm.budget import Budget
from softmargin.svm.solvers.decomposition.cholesky import Factor
from softmargin.svm.solvers.decomposition.compiling import compiled
from softmargin.svm.solvers.decomposition.dual import Dual
from softmargin.svm.solvers.decomposition.kernel_matrix import KernelMatrix
from softmargin.svm.solvers.decomposition.lanes import WIDEST

_NEIGHBOURS = 256  # Rows at a bound that may join the free ones in one call, at the least.


class Finish(NamedTuple):
    pivots: int
    cycles: float
    floor: float  # The violation that rounding left, or 0 if the work was cut short.


def largest_block(budget: Budget) -> int:
    """The most rows whose kernel matrix, factor and scratch space fit the memory."""
    return math.isqrt(budget.kernel_memory // 24) // WIDEST * WIDEST


def estimated_cycles(n_free: int, matrix: KernelMatrix) -> float:
    size = n_free + _NEIGHBOURS
    return n_free**3 / 20 + size**2 * matrix.cycles_per_value + (5 + n_free / 100) * _pivot_cycles(n_free, size)


def _pivot_cycles(n_free: int, size: int) -> float:
    return 1.5e5 + n_free * (n_free + size / 2)


def finish(dual: Dual, matrix: KernelMatrix, tolerance: float, allowance: float) -> Finish:
    """Move `dual.beta` to the optimum over the free rows and those nearest to joining them. The residual is left."""
    budget, free = matrix.crew.budget, dual.free()
    n_free = int(np.count_nonzero(free))
    size = min(n_free + max(_NEIGHBOURS, n_free // 4), largest_block(budget), len(free))
    urgency = np.where(free, np.inf, dual.pull(dual.intercept()))
    block = dual.part(np.sort(np.argpartition(-urgency, size - 1)[:size]))
    result = _pivot(block, matrix.block(block.rows), tolerance, allowance, budget)
    dual.beta[block.rows] = block.beta
    return result._replace(cycles=result.cycles + estimated_cycles(n_free, matrix))


def _pivot(block: Dual, gram: Floats, tolerance: float, allowance: float, budget: Budget) -> Finish:
    factor = Factor(gram, np.flatnonzero(block.free()), budget)
    pivots, cycles, last_spread, entering = 0, 0.0, math.inf, -1
    while cycles < allowance:
        budget.tick()
        pivots += 1
        members = factor.members
        cycles += _pivot_cycles(len(members), len(gram))
        if len(members) > 1:
            direction = factor.solve_balanced(block.residual[members])
            stopped, length = _step(gram, block.beta, block.lower, block.upper, block.residual, members, direction)
            if stopped >= 0:
                if length == 0 and members[stopped] == entering:  # Only rounding drew it off its bound.
                    return Finish(pivots, cycles, block.violation())
                factor.remove(stopped)
                last_spread = math.inf
                continue

        residuals = block.residual[members] if len(members) else np.array([block.intercept()])
        spread = float(np.ptp(residuals))
        pull = block.pull(float(residuals.mean()))
        pull[members] = -np.inf
        entering = int(pull.argmax())
        if pull[entering] > max(spread, tolerance / 2):
            factor.add(entering)
            last_spread = math.inf
        elif spread < last_spread / 2:
            last_spread, entering = spread, -1
        else:
            return Finish(pivots, cycles, block.violation())
    return Finish(pivots, cycles, 0.0)


@compiled(
    "Tuple((int64, float64))(float64[:, ::1], float64[::1], float64[::1], float64[::1], float64[::1], int64[::1],"
    " float64[::1])"
)
def _step(
    gram: Any, beta: Any, lower: Any, upper: Any, residual: Any, members: Any, direction: Any
) -> tuple[int, float]:
    """Go along the direction as far as the bounds allow. Returns the place of a member stopped, or −1, and how far."""
    stopped, length = -1, 1.0
    for place, i in enumerate(members):
        if direction[place] != 0:
            reach = ((upper[i] if direction[place] > 0 else lower[i]) - beta[i]) / direction[place]
            if reach <= length:
                stopped, length = place, reach
    for place, i in enumerate(members):
        moved = min(max(beta[i] + length * direction[place], lower[i]), upper[i])
        if place == stopped:
            moved = upper[i] if direction[place] > 0 else lower[i]
        change, beta[i] = moved - beta[i], moved
        for k in range(len(residual)):
            residual[k] -= change * gram[i, k]
    return stopped, length
