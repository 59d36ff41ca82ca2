"""The finish: Newton steps on the free rows, which join and leave one at a time until the KKT equations hold.

Unlike SMO it ends at the rounding level, and takes no longer on an ill-conditioned kernel matrix.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from softmargin.svm.arrays import Booleans, Floats, Indices
from softmargin.svm.budget import Budget
from softmargin.svm.native.compiling import compiled, inlined
from softmargin.svm.native.simd import WIDEST
from softmargin.svm.native.threads import CYCLES_BETWEEN_TICKS
from softmargin.svm.solvers.dual import Dual
from softmargin.svm.solvers.newton.cholesky import append_column, factorise, remove_column, solve, solve_transposed


class Finish(NamedTuple):
    pivots: int
    cycles: float
    floor: float  # The violation that rounding left in the block, or 0 if the work was cut short.


def largest_block(budget: Budget) -> int:
    """The most rows whose kernel matrix, factor and scratch space fit the memory."""
    return max(WIDEST, math.isqrt(budget.kernel_memory // 24) // WIDEST * WIDEST)


def starting_cycles(size: int, rank: int, cycles_per_value: float) -> float:
    """To make a block's kernel matrix and factor it."""
    return size**2 * cycles_per_value + size * rank**2 / 12


def choose_block(free: Booleans, violations: Floats, size: int) -> Indices:
    """The free rows, if they fit, and the others that violate the most."""
    urgency = np.where(free, np.inf, violations) if np.count_nonzero(free) < size else violations
    return np.sort(np.argpartition(-urgency, size - 1)[:size])


def optimise(
    block: Dual, gram: Floats, cycles_per_value: float, tolerance: float, max_cycles: float, budget: Budget
) -> Finish:
    """Move the block to its own optimum, given its kernel matrix and what each value of that has cost."""
    size = len(block.rows)
    shift, ridge = float(np.sort(gram.diagonal())[size // 2]) or 1.0, 4 * float(np.finfo(float).eps) * math.sqrt(size)
    upper, independent = factorise(gram, np.flatnonzero(block.free()), shift, ridge, budget)
    rank, members, scratch = len(independent), np.resize(independent, size), np.empty((2, size))

    pivots, cycles, done = 0, 0.0, False
    while not done and cycles < max_cycles:
        rank, taken, spent, done = _pivot(
            gram, block.beta, block.lower, block.upper, block.residual, upper, members, rank, scratch, shift, ridge,
            tolerance, min(max_cycles - cycles, CYCLES_BETWEEN_TICKS),
        )  # fmt: skip
        pivots, cycles = pivots + taken, cycles + spent
        budget.tick()
    cycles += starting_cycles(size, len(independent), cycles_per_value)
    return Finish(pivots, cycles, block.violation() if done else 0.0)


@inlined
def _subtract_multiple(vector: Any, other: Any, size: int) -> None:
    """Make `vector` orthogonal to `other`."""
    product, square = 0.0, 0.0
    for k in range(size):
        product, square = product + vector[k] * other[k], square + other[k] ** 2
    for k in range(size):
        vector[k] -= other[k] * (product / square)


@inlined
def _newton_direction(factor: Any, members: Any, rank: int, residual: Any, direction: Any, ones: Any) -> None:
    """The d with Σd = 0 after which the members' residuals are equal."""
    for place in range(rank):
        direction[place], ones[place] = residual[members[place]] - residual[members[0]], 1.0
    solve_transposed(factor, rank, direction, ones)
    _subtract_multiple(direction, ones, rank)
    solve(factor, rank, direction)
    ones[:] = 1.0
    _subtract_multiple(direction, ones, rank)


@inlined
def _advance(
    gram: Any, beta: Any, lower: Any, upper: Any, residual: Any, members: Any, rank: int, direction: Any
) -> tuple[int, float]:
    """Go along the direction as far as the bounds allow. Returns the place of a member stopped, or −1, and how far."""
    stopped, length = -1, 1.0
    for place in range(rank):
        i = members[place]
        reach = ((upper[i] if direction[place] > 0 else lower[i]) - beta[i]) / direction[place]
        if direction[place] != 0 and reach <= length:
            stopped, length = place, reach
    for place in range(rank):
        i = members[place]
        moved = min(max(beta[i] + length * direction[place], lower[i]), upper[i])
        if place == stopped:
            moved = upper[i] if direction[place] > 0 else lower[i]
        change, beta[i] = moved - beta[i], moved
        for k in range(len(residual)):
            residual[k] -= change * gram[i, k]
    return stopped, length


@inlined
def _worst_violator(beta: Any, lower: Any, upper: Any, residual: Any, least: float, most: float) -> tuple[int, float]:
    """The row that can move and lies furthest outside the members' range of residuals, and how far."""
    row, furthest = -1, 0.0
    for k in range(len(beta)):
        rise = residual[k] - most if beta[k] < upper[k] else 0.0
        distance = max(rise, least - residual[k] if beta[k] > lower[k] else 0.0)
        if distance > furthest:
            row, furthest = k, distance
    return row, furthest


@compiled(
    "Tuple((int64, int64, float64, boolean))(float64[:, ::1], float64[::1], float64[::1], float64[::1], float64[::1],"
    " float64[:, ::1], int64[::1], int64, float64[:, ::1], float64, float64, float64, float64)",
    reorder_sums=True,
)
def _pivot(
    gram: Any, beta: Any, lower: Any, upper: Any, residual: Any, factor: Any, members: Any, rank: int, scratch: Any,
    shift: float, ridge: float, tolerance: float, max_cycles: float,
) -> tuple[int, int, float, bool]:  # fmt: skip
    """Returns the number of members, the pivots made, the cycles spent, and whether the block is solved."""
    first, second = scratch[0], scratch[1]
    pivots, cycles, last_spread, entering = 0, 0.0, np.inf, -1
    while cycles < max_cycles or last_spread < np.inf or entering >= 0:  # It pauses only where it needs no memory.
        pivots += 1
        cycles += 1000 + rank * (rank + len(beta) / 2) + 4 * len(beta)
        if rank > 1:
            _newton_direction(factor, members, rank, residual, first, second)
            stopped, length = _advance(gram, beta, lower, upper, residual, members, rank, first)
            if stopped >= 0:
                if length == 0 and members[stopped] == entering:  # Only rounding drew it off its bound.
                    return rank, pivots, cycles, True
                remove_column(factor, rank, stopped)
                rank, last_spread, entering = rank - 1, np.inf, -1
                for place in range(stopped, rank):
                    members[place] = members[place + 1]
                continue

        least = most = residual[members[0]]
        for place in range(rank):
            least, most = min(least, residual[members[place]]), max(most, residual[members[place]])
        entering, distance = _worst_violator(beta, lower, upper, residual, least, most)
        if distance > max(most - least, tolerance / 4):
            if cycles >= max_cycles:
                break
            for place in range(rank):
                first[place] = gram[entering, members[place]] + shift
            solve_transposed(factor, rank, first, second)
            append_column(factor, rank, first, gram[entering, entering] + shift, ridge)
            members[rank], rank, last_spread = entering, rank + 1, np.inf
        elif most - least < last_spread / 2:  # Another step may still refine them.
            last_spread, entering = most - least, -1
        else:
            return rank, pivots, cycles, True
    return rank, pivots, cycles, False
