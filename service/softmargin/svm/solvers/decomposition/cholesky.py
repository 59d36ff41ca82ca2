"""A Cholesky factor that rows can join and leave at a cost of size² each."""

import math
from typing import Any

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from softmargin.svm.arrays import Floats, Indices
from softmargin.svm.budget import Budget
from softmargin.svm.solvers.decomposition.compiling import compiled, unsigned

_STRIP = 128  # Rows factored between two ticks.


class Factor:
    """The upper triangle R with RᵀR = K[members, members] + shift·11ᵀ + ridge·(its own diagonal).

    The shift changes nothing on Σβ = 0, and keeps the matrix regular wherever the constrained problem is. The ridge is
    just above rounding. Along a direction of no curvature it gives a very long step, which a bound then cuts short.
    """

    def __init__(self, gram: Floats, members: Indices, budget: Budget) -> None:
        self._gram, self.members = gram, members
        self._shift = float(np.median(gram.diagonal())) or 1.0
        self._upper = np.empty((len(gram), len(gram)))
        self._ridge = 4 * np.finfo(float).eps * math.sqrt(len(gram))
        while not self._factorise(budget):
            self._ridge *= 32

    def _factorise(self, budget: Budget) -> bool:
        upper, members, size = self._upper, self.members, len(self.members)
        for start in range(0, size, _STRIP):
            stop = min(start + _STRIP, size)
            strip = self._gram[members[start:stop]].take(members[start:], axis=1) + self._shift
            np.fill_diagonal(strip, strip.diagonal() * (1 + self._ridge))
            strip -= upper[:start, start:stop].T @ upper[:start, start:size]
            try:
                corner = cholesky(strip[:, : stop - start], check_finite=False)
            except np.linalg.LinAlgError:
                return False
            upper[start:stop, start:stop] = corner
            upper[start:stop, stop:size] = solve_triangular(corner, strip[:, stop - start :], "T", check_finite=False)
            budget.tick()
        return True

    def solve_balanced(self, right_side: Floats) -> Floats:
        """The d with Σd = 0 for which RᵀR·d differs from the right side by a constant."""
        step, ones = right_side - right_side.mean(), np.ones(len(right_side))
        _solve_transposed(self._upper, step, ones)
        step -= ones * ((ones @ step) / (ones @ ones))
        _solve(self._upper, step)
        step -= step.mean()
        return step

    def add(self, member: int) -> None:
        size, column = len(self.members), self._gram[member, self.members] + self._shift
        _solve_transposed(self._upper, column, np.zeros(size))
        diagonal = self._gram[member, member] + self._shift
        self._upper[:size, size] = column
        self._upper[size, size] = math.sqrt(max(diagonal - column @ column, 0.0) + self._ridge * diagonal)
        self.members = np.append(self.members, member)

    def remove(self, place: int) -> None:
        _remove_column(self._upper, len(self.members), place)
        self.members = np.delete(self.members, place)


@compiled("void(float64[:, ::1], float64[::1], float64[::1])", reorder_sums=True)
def _solve_transposed(upper: Any, first: Any, second: Any) -> None:
    """Two right sides in one pass over R, in place."""
    size = len(first)
    for i in range(size):
        x, y = first[i] / upper[i, i], second[i] / upper[i, i]
        first[i], second[i] = x, y
        for k in range(unsigned(i + 1), unsigned(size)):
            first[k] -= x * upper[i, k]
            second[k] -= y * upper[i, k]


@compiled("void(float64[:, ::1], float64[::1])", reorder_sums=True)
def _solve(upper: Any, vector: Any) -> None:
    size = len(vector)
    for i in range(size - 1, -1, -1):
        known = 0.0
        for k in range(unsigned(i + 1), unsigned(size)):
            known += upper[unsigned(i), k] * vector[k]
        vector[i] = (vector[i] - known) / upper[i, i]


@compiled("void(float64[:, ::1], int64, int64)", reorder_sums=True)
def _remove_column(upper: Any, size: int, place: int) -> None:
    """Close the gap, then restore the triangle with Givens rotations."""
    for i in range(size):
        for k in range(unsigned(max(place, i - 1)), unsigned(size - 1)):
            upper[i, k] = upper[i, k + unsigned(1)]
    for i in range(place, size - 1):
        above, below = upper[i], upper[i + 1]
        length = math.hypot(above[i], below[i])
        cosine, sine = above[i] / length, below[i] / length
        for k in range(unsigned(i), unsigned(size - 1)):
            above[k], below[k] = cosine * above[k] + sine * below[k], cosine * below[k] - sine * above[k]
